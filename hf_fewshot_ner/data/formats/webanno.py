"""WebAnno TSV 3, which WebAnno and INCEpTION export."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..records import RawSpan, SpanRecord
from ..report import BadRecord, quote, quote_all
from ..source import Source

_TOKEN_COLUMNS = 3  # its number, its offsets and its text
_LINGUISTIC_LAYERS = re.compile(r"de\.tudarmstadt\..*\.(lexmorph|segmentation|syntax|transform|semantics)\.")
_TOKEN = re.compile(r"\d+-\d+(\.\d+)?\t(\d{1,18})-(\d{1,18})\t")
# Several annotations of a token are separated by |. One that covers several tokens has a number in brackets.
_ANNOTATION = re.compile(r"((?:\\.|[^\\|\[])+)(?:\[(\d+)\])?")
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}


class _Column(NamedTuple):
    """A feature of a span layer. A layer with no features has one column, whose feature is empty."""

    place: int
    layer: str
    feature: str

    @property
    def layer_name(self) -> str:
        return self.layer.rpartition(".")[2]

    @property
    def name(self) -> str:
        return f"{self.layer_name}.{self.feature}".rstrip(".")


def recognises(source: Source) -> bool:
    return bool(source.sample) and source.sample[0].startswith("#FORMAT=WebAnno TSV 3")


def read(source: Source) -> Iterator[SpanRecord]:
    blocks = list(source.blocks())
    lines = [line for block in blocks for _, line in block]
    column = _type_column(source, lines) if source.is_labelled else None
    for block in blocks:
        if any(_TOKEN.match(line) for _, line in block):
            place = f"line {block[0][0]}"
            try:
                yield _sentence(place, [line for _, line in block], column, source)
            except BadRecord as error:
                source.report.fault(place, error)


def _type_column(source: Source, lines: list[str]) -> _Column:
    columns: list[_Column] = []
    for line in lines:
        if line.startswith("#T_SP="):  # span layers come before chains and relations
            layer, *features = line.removeprefix("#T_SP=").strip().split("|")
            for feature in features or [""]:
                columns.append(_Column(_TOKEN_COLUMNS + len(columns), layer, feature))
    if wanted := source.options.label_column:
        candidates = [column for column in columns if wanted in (column.name, column.feature, column.layer_name)]
    else:
        candidates = [column for column in columns if not _LINGUISTIC_LAYERS.match(column.layer)]
        candidates = [column for column in candidates if column.feature != "identifier"]  # a link, not a type
    if len(candidates) > 1:
        rows = [line.split("\t") for line in lines if _TOKEN.match(line)]
        candidates = [column for column in candidates if _has_values(column, rows)] or candidates[:1]
    if len(candidates) == 1:
        return candidates[0]
    if not columns:
        raise source.report.refuse("it has no span layer, so it holds no entities.")
    names = quote_all(column.name for column in candidates or columns)
    raise source.report.refuse(f"the types could be in any of {names}. Choose one with --label-column.")


def _has_values(column: _Column, rows: list[list[str]]) -> bool:
    empty = ("_", "*") if column.feature else ("_",)
    cells = [cells[column.place] for cells in rows if len(cells) > column.place]
    return any(value not in empty for cell in cells for value, _ in _ANNOTATION.findall(cell))


def _sentence(place: str, lines: list[str], column: _Column | None, source: Source) -> SpanRecord:
    text = "\n".join(_unescaped(line.removeprefix("#Text=")) for line in lines if line.startswith("#Text="))
    tokens = [(match, line.split("\t")) for line in lines if (match := _TOKEN.match(line))]
    # Offsets count UTF-16 units from the start of the document.
    units = text.encode("utf-16-le", "surrogatepass")
    origin = int(tokens[0][0][2]) - (len(text) - len(text.lstrip()))

    def in_text(offset: str) -> int:
        return len(units[: 2 * max(int(offset) - origin, 0)].decode("utf-16-le", "surrogatepass"))

    spans: dict[object, RawSpan] = {}
    for match, cells in tokens if column else ():
        assert column is not None
        start, end = in_text(match[2]), in_text(match[3])
        if len(cells) <= column.place:
            raise BadRecord(f"the token {quote(cells[2])} has no column for {quote(column.name)}.")
        if text[start:end].split() not in (cells[2].split(), _unescaped(cells[2]).split()):
            raise BadRecord(f"the token {quote(cells[2])} is not at its offsets in the #Text line.")
        for value, number in _ANNOTATION.findall(cells[column.place]):
            if value == "*" and column.feature:
                source.report.note("spans left out for having no type", place)
            elif value != "_":
                name = _unescaped(value) if column.feature else column.layer_name
                key = number or object()
                spans[key] = RawSpan(spans[key].start if key in spans else start, end, name)
    return SpanRecord(place, text, list(spans.values()), has_exact_offsets=True)


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text)
