"""Load a corpus and divide it into train, validation and test: by file, by type, by domain, or several at once."""

import json
import logging
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from datasets import Dataset, DatasetDict, concatenate_datasets, load_dataset

from ...models.text_example import Example, entity_types
from ...models.text_sentences import corpus_sentences, seeded_hash, text_key
from ..reading import SAMPLE_FILE, LabelledSource, read_examples
from ..report import InputError, quote_all
from .settings import EpisodeSettings

logger = logging.getLogger(__name__)

SPLITS = ("train", "validation", "test")
_SAMPLE_HELD_OUT_TYPES = 6
_SHARES = {"train": 8, "validation": 1, "test": 1}


class Split(NamedTuple):
    sentences: list[Example]
    types: list[str]


def uses_sample(settings: EpisodeSettings, dataset: Dataset | DatasetDict | None = None) -> bool:
    return dataset is None and not settings.train_file and not settings.dataset_name


def load_splits(settings: EpisodeSettings, dataset: Dataset | DatasetDict | None = None) -> dict[str, Split]:
    """No sentence is in both the training split and another."""
    sources = _sources(settings, dataset)
    types = _types(settings, sources, _SAMPLE_HELD_OUT_TYPES if uses_sample(settings, dataset) else None)
    used = ["train", *(name for name in SPLITS[1:] if getattr(settings, f"num_{name}_episodes"))]
    sentences: dict[str, list[Example]] = {name: [] for name in SPLITS if name not in used}
    for name in used:
        if name not in sentences:
            sharing = [other for other in used if sources[other] is sources[name]]
            sentences |= _deal(sources[name], {other: set(types[other]) for other in sharing}, settings.data_seed)

    # With `exclude` these are never drawn, so they should not count against a limit or displace training sentences.
    for name in SPLITS[1:] if settings.other_entities == "exclude" else ():
        own = set(types[name])
        sentences[name] = [each for each in sentences[name] if own.issuperset(span.type for span in each.entities)]
    held_out = {text_key(sentence.text) for name in SPLITS[1:] for sentence in sentences[name]}
    unseen = [sentence for sentence in sentences["train"] if text_key(sentence.text) not in held_out]
    if leaked := len(sentences["train"]) - len(unseen):
        logger.warning("Training sentences left out because they also occur in validation or test: %d", leaked)
    sentences["train"] = unseen
    for name, limit in (("train", settings.max_train_sentences), ("validation", settings.max_validation_sentences)):
        if limit is not None:
            sentences[name] = _even_draw(sentences[name], types[name], limit, settings.data_seed)
    return {name: Split(sentences[name], types[name]) for name in SPLITS}


def _sources(settings: EpisodeSettings, dataset: Dataset | DatasetDict | None) -> dict[str, list[Example]]:
    """Return each split's sentences. Splits that share a source get the same list object."""

    def read(*sources: LabelledSource) -> list[Example]:
        examples = read_examples(
            *sources,
            text_column=settings.text_column_name,
            label_column=settings.label_column_name,
            label_names=settings.label_names,
            encoding=settings.encoding,
            outside_tag=settings.outside_tag,
            nested=settings.nested,
            skip_bad=settings.skip_bad,
        )
        return corpus_sentences(examples)

    if settings.train_file and (dataset is not None or settings.dataset_name):
        raise InputError("Give either train_file or a dataset, not both.")
    if dataset is None and settings.dataset_name:
        dataset = _load_dataset(settings)
    parts = {}
    if isinstance(dataset, Mapping):
        parts = dict(dataset)
    elif dataset is not None:
        parts = {"train": dataset}
    if settings.domain_column_name or settings.train_domains or settings.validation_domains or settings.test_domains:
        parts = _by_domain(list(parts.values()), settings)
    elif parts and "train" not in parts:
        raise InputError(f"The dataset has no train split, only {quote_all(parts)}.")
    if "dev" in parts:
        parts.setdefault("validation", parts["dev"])

    loaded: dict[object, list[Example]] = {}
    sources: dict[str, list[Example]] = {}
    for name in SPLITS:
        files = tuple(Path(settings.data_dir or "", file) for file in getattr(settings, f"{name}_file") or ())
        if files or name in parts:
            key = files or id(parts[name])
            if key not in loaded:
                loaded[key] = read(*files) if files else read(parts[name])
            sources[name] = loaded[key]
        else:
            sources[name] = sources["train"] if name != "train" else corpus_sentences(read_examples(SAMPLE_FILE))
    return sources


def _load_dataset(settings: EpisodeSettings) -> DatasetDict:
    name = str(settings.dataset_name)
    local = Path(settings.data_dir or "", name)
    try:
        return load_dataset(str(local) if local.exists() else name, settings.dataset_config_name)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"The dataset {name!r} cannot be loaded: {error}") from error


def _by_domain(parts: list[Dataset], settings: EpisodeSettings) -> dict[str, Dataset]:
    column = settings.domain_column_name
    if not (parts and column and settings.test_domains):
        raise InputError(
            "A split by domain needs a dataset, domain_column_name and test_domains. With files, "
            "give each split its own."
        )
    dataset = concatenate_datasets(parts)
    if column not in dataset.column_names:
        raise InputError(f"The dataset has no column {column!r}, only {quote_all(dataset.column_names)}.")
    name_of = getattr(dataset.features[column], "int2str", str)
    domains = [name_of(value) for value in dataset[column]]
    wanted = {
        "validation": frozenset(settings.validation_domains or settings.test_domains),
        "test": frozenset(settings.test_domains),
    }
    wanted["train"] = frozenset(settings.train_domains or set(domains).difference(*wanted.values()))
    if absent := frozenset().union(*wanted.values()).difference(domains):
        raise InputError(
            f"No record has the domain {quote_all(sorted(absent))}. The column holds {quote_all(sorted(set(domains)))}."
        )
    subsets = {
        names: dataset.select([row for row, domain in enumerate(domains) if domain in names])
        for names in wanted.values()
    }
    return {split: subsets[names] for split, names in wanted.items()}


def _types(
    settings: EpisodeSettings, sources: dict[str, list[Example]], default_held_out: int | None
) -> dict[str, list[str]]:
    named = _types_in_file(settings) | {name: types for name in SPLITS if (types := getattr(settings, f"{name}_types"))}
    present = {name: entity_types(sentences) for name, sentences in sources.items()}
    if count := settings.hold_out_types or (None if named else default_held_out):
        if named:
            raise InputError("Give either hold_out_types or lists of types, not both.")
        shuffled = sorted(present["train"], key=lambda name: seeded_hash(name, settings.data_seed))
        named = {"test": shuffled[:count], "validation": shuffled[count : 2 * count]}
    if named and "train" not in named:
        named["train"] = [name for name in present["train"] if not any(name in types for types in named.values())]
    if "test" in named and "validation" not in named:
        # Choosing the checkpoint on test types would leak them.
        others = [name for name in present["validation"] if name not in named["test"]]
        named["validation"] = named["train"] if sources["validation"] is sources["train"] else others
    return {name: list(named.get(name, present[name])) for name in SPLITS}


def _types_in_file(settings: EpisodeSettings) -> dict[str, list[str]]:
    if not settings.types_file:
        return {}
    path = Path(settings.data_dir or "", settings.types_file)
    try:
        content = json.loads(path.read_text("utf-8-sig"))
        content = content[settings.types_key] if settings.types_key else content
        return {
            "train": content["train"],
            "validation": content.get("validation") or content["dev"],
            "test": content["test"],
        }
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path}: expected JSON with train, validation (or dev) and test lists of types ({error!r})."
        ) from error


def _deal(sentences: list[Example], types: dict[str, set[str]], seed: int) -> dict[str, list[Example]]:
    """Give each sentence to one split: the one that owns its rarest type, or by hash where several do."""
    frequency = Counter(entity.type for sentence in sentences for entity in sentence.entities)
    wanted = set().union(*types.values())
    dealt: dict[str, list[Example]] = {name: [] for name in types}
    for sentence in sentences:
        mentioned = [entity.type for entity in sentence.entities if entity.type in wanted]
        rarest = min(mentioned, key=lambda name: (frequency[name], name), default=None)
        owners = [name for name in types if rarest is None or rarest in types[name] for _ in range(_SHARES[name])]
        dealt[owners[seeded_hash(sentence.text, seed) % len(owners)]].append(sentence)
    return dealt


def _even_draw(sentences: list[Example], types: Sequence[str], limit: int, seed: int) -> list[Example]:
    """Take sentences type by type in turns, so that a small draw keeps the rare types."""
    turns: dict[int, int] = {}
    seen: defaultdict[str, int] = defaultdict(int)
    for index in sorted(range(len(sentences)), key=lambda index: seeded_hash(sentences[index].text, seed + 1)):
        if names := {entity.type for entity in sentences[index].entities}.intersection(types):
            turns[index] = min(seen[name] for name in names)
            for name in names:
                seen[name] += 1
    return [sentences[index] for index in sorted(sorted(turns, key=turns.__getitem__)[:limit])]
