"""Read a weighted mix of labelled corpora, with plain names for their types, to train a starter on."""

import logging
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from datasets import load_dataset

from ...models.text_example import Entity, Example, entity_types
from ...models.text_sentences import corpus_sentences, text_key
from ...models.text_types import name_words
from ..formats.registry import find_format
from ..options import ReadOptions
from ..reading import LabelledSource, read_examples
from ..report import InputError, Report, quote
from ..source import Source
from ..yaml_files import read_yaml

logger = logging.getLogger(__name__)

_DETERMINERS = frozenset("the a an this that these those his her its their our my your".split())  # noqa: SIM905


@dataclass(frozen=True, kw_only=True)
class CorpusSettings:
    """One entry of a mixture file. A pattern is a label, with `*` for any characters.

    Attributes:
        files: Labelled files in any format.
        dataset_name, dataset_config_name, split: A data set on the Hub, in their place or beside them.
        weight: How often the corpus is drawn, against the others.
        credit: Its authors and its terms, for the model card.
        language: Its code. Only English sentences are shown to a hypernym model.
        types: For each type, "name; other name | description". Its key is one or more patterns, separated by
            commas, and the labels that match become that type. Any other label is a type of its own.
        parents: For a type, the patterns of the finer types that it stands for when a task lacks them.
        skip_sentences_with: Patterns of the labels whose sentences are left out.
        skip_records: For a field of the records, patterns of the values whose records are left out.
        strip_determiners: Take a leading "the" or the like off each mention.
        text_column, label_column, nested, span_end: As in `read_examples`.
    """

    files: list[str] = field(default_factory=list)
    dataset_name: str | None = None
    dataset_config_name: str | None = None
    split: str = "train"
    weight: float = 1.0
    credit: str = ""
    language: str = "en"
    types: Mapping[str, str] = field(default_factory=dict)
    parents: Mapping[str, list[str]] = field(default_factory=dict)
    skip_sentences_with: Sequence[str] = ()
    skip_records: Mapping[str, list[str]] = field(default_factory=dict)
    strip_determiners: bool = False
    text_column: str | None = None
    label_column: str | None = None
    nested: str = ReadOptions.nested
    span_end: str | None = None


@dataclass(frozen=True)
class TypeNames:
    """What users might call a type.

    Attributes:
        names: The most usual one first.
        labels: The corpus's own, such as `PER`.
        parents: The types that may stand for it, the nearest first.
    """

    names: list[str]
    description: str
    labels: list[str]
    parents: list[str]


@dataclass(frozen=True)
class MixedCorpus:
    name: str
    weight: float
    credit: str
    language: str
    sentences: list[Example]
    types: dict[str, TypeNames]


def read_mixture(files: Iterable[Path], data_dir: Path, excluded: Collection[str] = ()) -> list[MixedCorpus]:
    """Read every corpus of the mixture files.

    Args:
        excluded: The `text_key`s of sentences that must not be trained on.
    """
    corpora = []
    for path in files:
        for name, settings in _read_settings(path).items():
            corpora.append(_read_corpus(name, settings, data_dir, excluded))
    return corpora


def _read_settings(path: Path) -> dict[str, CorpusSettings]:
    content = read_yaml(path)
    if not isinstance(content, dict) or not content:
        raise InputError(f"{path}: a mixture file gives each corpus a name, and under it its files and weight.")
    corpora = {}
    for name, fields in content.items():
        try:
            corpora[name] = settings = CorpusSettings(**fields)
            has_data = isinstance(settings.files, list) and (settings.files or settings.dataset_name)
            if not has_data or not settings.weight > 0:
                raise TypeError("it needs a list of files or a dataset_name, and a weight above 0")
        except TypeError as error:
            cause = str(error).removeprefix("CorpusSettings.__init__() ")
            raise InputError(f"{path}, corpus {quote(name)}: {cause}.") from None
    return corpora


def _read_corpus(name: str, settings: CorpusSettings, data_dir: Path, excluded: Collection[str]) -> MixedCorpus:
    options = {option: getattr(settings, option) for option in ("text_column", "label_column", "nested", "span_end")}
    examples = [example for source in _sources(settings, data_dir) for example in read_examples(source, **options)]
    skipped = {label for label in entity_types(examples) if _matches(label, settings.skip_sentences_with)}
    examples = [each for each in examples if skipped.isdisjoint(entity.type for entity in each.entities)]
    sentences = corpus_sentences(each for each in examples if text_key(each.text) not in excluded)
    sentences = [sentence for sentence in sentences if text_key(sentence.text) not in excluded]
    if left_out := sum(text_key(each.text) in excluded for each in examples):
        logger.warning("%s: records left out because they occur in the excluded files: %d", name, left_out)

    type_of = {label: _type_of(label, settings.types) for label in entity_types(sentences)}
    sentences = [_relabelled(sentence, type_of, settings.strip_determiners) for sentence in sentences]
    types = {key: _names(key, type_of, settings) for key in sorted({*type_of.values(), *settings.parents})}
    return MixedCorpus(name, settings.weight, settings.credit, settings.language, sentences, types)


def _sources(settings: CorpusSettings, data_dir: Path) -> Iterator[LabelledSource]:
    def is_kept(record: object) -> bool:
        fields = record if isinstance(record, Mapping) else {}
        return not any(_matches(str(fields.get(name)), patterns) for name, patterns in settings.skip_records.items())

    for file in settings.files:
        yield list(filter(is_kept, _records(data_dir / file))) if settings.skip_records else data_dir / file
    if settings.dataset_name:
        dataset = load_dataset(settings.dataset_name, settings.dataset_config_name, split=settings.split)
        yield dataset.filter(is_kept) if settings.skip_records else dataset


def _records(path: Path) -> list[object]:
    report = Report(str(path))
    source = Source(path, ReadOptions(), report, is_labelled=False)
    records = [record for _, record in find_format(source).texts(source)]
    if report.faults:
        raise InputError(report.faults[0])
    return records


def _matches(label: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(label, pattern.strip()) for pattern in patterns)


def _type_of(label: str, keys: Iterable[str]) -> str:
    return next((key for key in keys if _matches(label, key.split(","))), label)


def _relabelled(sentence: Example, type_of: Mapping[str, str], strips_determiners: bool) -> Example:
    entities = []
    for start, end, label in sentence.entities:
        if strips_determiners:
            first, last = sentence.word_range(start, end)
            if last - first > 1 and sentence.word_strings[first].lower() in _DETERMINERS:
                start = sentence.words[first + 1][0]
        entities.append(Entity(start, end, type_of[label]))
    return replace(sentence, entities=tuple(entities))


def _names(key: str, type_of: Mapping[str, str], settings: CorpusSettings) -> TypeNames:
    names, _, description = settings.types.get(key, "".join(name_words(key)) or key).partition("|")
    parents = [parent for parent, finer in settings.parents.items() if parent != key and _matches(key, finer)]
    return TypeNames(
        names=[name.strip() for name in names.split(";")],
        description=description.strip(),
        labels=[label for label, own in type_of.items() if own == key],
        parents=parents,
    )
