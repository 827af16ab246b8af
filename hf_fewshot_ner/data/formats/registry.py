"""Every format: how it is recognised, read and written. To add one, write its module and list it here."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...models.text_example import Example
from ..records import Record, TaggedRecord
from ..report import InputError
from ..source import Rows, Source
from . import (
    arrow,
    bioc,
    brat,
    comprehend,
    conll,
    conll_2012,
    conll_u,
    docbin,
    json_files,
    label_studio,
    markup,
    parallel,
    plain_text,
    pubtator,
    rasa,
    tables,
    webanno,
    word_tags,
    xlsx,
    xml_tags,
)


@dataclass(frozen=True)
class Format:
    """A format that is read.

    Attributes:
        title: For messages.
        recognises: Whether a file shows positive evidence of it.
        read: Gives a file's labelled records.
        read_texts: Streams a file's texts to tag, with their other fields. Default: the texts of `read`.
        is_in_the_text: Its labels stand in running text, so a file to tag is never taken for it.
        is_guessed: The evidence for it is only the look of columns, so its result is checked for sense.
    """

    title: str
    recognises: Callable[[Source], bool]
    read: Callable[[Source], Iterable[Record]] | None
    read_texts: Callable[[Source], Rows] | None = None
    is_in_the_text: bool = False
    is_guessed: bool = False

    def texts(self, source: Source) -> Rows:
        if self.read_texts is not None:
            yield from self.read_texts(source)
            return
        assert self.read is not None
        for record in self.read(source):
            text = record.text
            if text is None and isinstance(record, TaggedRecord):
                text = " ".join(record.words)
            yield record.place, {"text": text}


@dataclass(frozen=True)
class Writer:
    """A format that is written. `suffixes` are those of the outputs that get it by default."""

    title: str
    write: Callable[[Sequence[Example], str], Iterable[str] | bytes]
    suffixes: tuple[str, ...] = ()


# In the order in which they are tried: by their bytes and names, by their headers, and by the look of their lines.
FORMATS = {
    "arrow": Format("datasets", arrow.is_arrow, arrow.read, arrow.read_texts),
    "parquet": Format("Parquet", arrow.is_parquet, arrow.read, arrow.read_texts),
    "xlsx": Format("xlsx", xlsx.recognises, xlsx.read, xlsx.read_texts, is_guessed=True),
    "docbin": Format("DocBin", docbin.recognises, docbin.read),
    "brat": Format("brat", brat.recognises, brat.read),
    "parallel": Format("parallel words and tags", parallel.recognises, parallel.read, is_in_the_text=True),
    "webanno": Format("WebAnno TSV", webanno.recognises, webanno.read),
    "bioc": Format("BioC XML", bioc.recognises, bioc.read),
    "pubtator": Format("PubTator", pubtator.recognises, pubtator.read),
    "conllu": Format("CoNLL-U", conll_u.recognises, conll_u.read),
    "conll2012": Format("CoNLL-2012", conll_2012.recognises, conll_2012.read),
    "rasa": Format("Rasa", rasa.recognises, rasa.read, is_in_the_text=True),
    "comprehend": Format("Amazon Comprehend", comprehend.recognises, comprehend.read, is_in_the_text=True),
    "json": Format("JSON", json_files.is_json, json_files.read, json_files.values),
    "jsonl": Format("JSON Lines", json_files.is_json_lines, json_files.read_lines, json_files.line_values),
    "inline": Format("typed markup", markup.recognises, markup.read, is_in_the_text=True),
    "csv": Format("table", tables.recognises, tables.read, tables.read_texts, is_guessed=True),
    "word-tags": Format("word|tag lines", word_tags.recognises, word_tags.read, is_in_the_text=True),
    "xml-tags": Format("inline tags", xml_tags.recognises, xml_tags.read, is_in_the_text=True),
    "conll": Format("CoNLL", conll.recognises, conll.read, is_guessed=True),
    "text": Format("text", plain_text.recognises, None, plain_text.read_texts),
}
WRITERS = {
    "jsonl": Writer("JSON Lines", lambda examples, _: json_files.write(examples), (".jsonl", ".ndjson")),
    "conll": Writer("CoNLL", conll.write, (".conll", ".iob", ".bio", ".tsv")),
    "markup": Writer("typed markup", lambda examples, _: markup.write(examples), (".md",)),
    "docbin": Writer("DocBin", lambda examples, _: docbin.write(examples), (".spacy",)),
    "label-studio": Writer("Label Studio's tasks", lambda examples, _: label_studio.write(examples)),
    "doccano": Writer("doccano's JSON Lines", lambda examples, _: json_files.write_for_doccano(examples)),
}
LABELLED_FORMATS = tuple(name for name, each in FORMATS.items() if each.read)
# A file with one of these names would be taken for a format that nothing here writes.
_UNWRITTEN_SUFFIXES = (
    *(".csv", ".xlsx", ".xls", ".parquet", ".arrow", ".ann", ".xml", ".yml", ".yaml", ".conllu"),
    *(".html", ".docx", ".pdf", ".gz", ".zip"),
)


def find_format(source: Source) -> Format:
    """Return the format that the options name, or else the first that recognises the file."""
    if name := source.options.format:
        names = LABELLED_FORMATS if source.is_labelled else tuple(FORMATS)
        if name not in names:
            raise InputError(f"Unknown format {name!r}. Choose from {', '.join(names)}.")
        return FORMATS[name]
    for each in FORMATS.values():
        if (source.is_labelled or not each.is_in_the_text) and each.recognises(source):
            return each
    raise source.report.refuse(conll.NO_LABELS)


def find_writer(name: str | None, output: Path | None, default: str = "jsonl") -> str:
    """Return the name of the writer that was asked for, or else of the one that the output's suffix means."""
    if name:
        return name
    suffix = output.suffix.lower() if output else ""
    if suffix in _UNWRITTEN_SUFFIXES:
        raise InputError(
            f"{output}: {suffix} files are not written. Name it .jsonl, .conll, .md or .spacy, or choose with --to."
        )
    return next((key for key, writer in WRITERS.items() if suffix in writer.suffixes), default)


def labels_file(path: Path) -> Path:
    """Return the file that holds this one's labels, where a format has two. For any other, return it as it is."""
    return brat.annotations_of(path) or parallel.tags_of(path) or path


def companions(path: Path) -> list[Path]:
    """Return the files that are read as part of this one, and so are not data of their own."""
    return [*brat.companions(path), *parallel.companions(path), *comprehend.companions(path)]
