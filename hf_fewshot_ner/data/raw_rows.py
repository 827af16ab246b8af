"""Stream the rows of one file of text to tag, whatever its format."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .detection import binary_format
from .formats import arrow, conll, delimited, fields, json_files, spreadsheets
from .formats.tables import as_record
from .options import ReadOptions
from .report import BadRecord, Report, quote, quote_all
from .tag_schemes import looks_like_tag
from .textfile import plain_suffix, stream_lines

CORPUS_FORMATS = ("text", "jsonl", "json", "csv", "conll", "xlsx", "parquet", "arrow")
TEXT_UNITS = ("line", "paragraph", "file")
_SUFFIXES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json", ".csv": "csv", ".conll": "conll"}
_LINES_TO_JUDGE = 50
# Records with their places.
Rows = Iterator[tuple[str, Any]]


@dataclass(frozen=True)
class RowReader:
    """Each field is detected if it is None.

    Attributes:
        unit: What one document is in plain text. Default: a line, but in a folder a whole file.
    """

    format: str | None = None
    text_column: str | None = None
    encoding: str | None = None
    unit: str | None = None

    def rows(self, path: Path, report: Report, is_in_folder: bool) -> Rows:
        kind = self.format or (None if str(path) == "-" else binary_format(path))
        if kind in ("parquet", "arrow"):
            return ((f"row {number}", row) for number, row in enumerate(arrow.stream_rows(path, report), start=1))
        if kind == "xlsx":
            return self._sheet_rows(path, report)
        stream = stream_lines(path, self.encoding, report)
        head = list(itertools.islice(stream, _LINES_TO_JUDGE))
        lines = itertools.chain(head, stream)
        kind = kind or self._text_format(head, plain_suffix(path))
        if kind in ("json", "jsonl"):
            first = next((line for line in head if line.strip()), "")
            is_lines = json_files.is_whole_value(first) and first.lstrip()[0] != "[" and kind == "jsonl"
            if is_lines:
                return json_files.json_lines(lines, report)
            return json_files.json_values("".join(lines), report, is_lines=kind == "jsonl")
        if kind == "csv":
            return self._table_rows(head, lines, report)
        if kind == "conll":
            options = ReadOptions(text_column=self.text_column)
            records = conll.read_conll((line.rstrip("\r\n") for line in lines), options, report)
            return ((record.place, {"text": " ".join(record.words)}) for record in records)
        return _text_rows(lines, path, self.unit or ("file" if is_in_folder else "line"))

    def _text_format(self, head: list[str], suffix: str) -> str:
        if suffix in _SUFFIXES or json_files.LOOKS_LIKE_JSON.match("".join(head)):
            return _SUFFIXES.get(suffix, "jsonl")
        rows = [cells for line in head if (cells := line.split())]
        tagged = sum(1 < len(cells) <= 10 and looks_like_tag(cells[-1], ReadOptions()) for cells in rows)
        if tagged > len(rows) / 2 and any(cells[-1] == "O" for cells in rows):
            return "conll"
        return "csv" if suffix == ".tsv" or self.text_column else "text"

    def text_field(self, names: Iterable[Any]) -> Any:
        wanted = [fields.normalize(self.text_column)] if self.text_column else (*fields.TEXT, *fields.WORDS[:3])
        return next(iter(fields.find(names, wanted)), None)

    def no_text(self, names: Iterable[Any]) -> str:
        wanted = f"no field {self.text_column!r}" if self.text_column else "no text"
        return f"{wanted} among {quote_all(names)}. Name the text's field with --text-column."

    def _table_rows(self, head: list[str], lines: Iterator[str], report: Report) -> Rows:
        found = delimited.find_header(head, lambda cells: self.text_field(cells) is not None)
        if found is None:
            first = next((line.strip() for line in head if line.strip()), "")
            raise report.refuse(
                self.no_text(delimited.split_line(first, delimited.likeliest_separator(head))), "line 1"
            )
        index, separator = found
        if any(line.strip() for line in head[:index]):
            report.note("lines above the header skipped", f"up to line {index}")
        lines = itertools.islice(lines, index, None)
        rows = delimited.quoted_rows(lines, separator, index + 1, report, padded=f"{separator} " in head[index])
        return _named_rows(rows, "line", report)

    def _sheet_rows(self, path: Path, report: Report) -> Rows:
        for name, rows in spreadsheets.read_sheets(path, report).items():
            headers = [
                index for index, (_, cells) in enumerate(rows[: delimited.HEADER_ROWS]) if self.text_field(cells)
            ]
            if headers:
                yield from _named_rows(iter(rows[headers[0] :]), f"sheet {quote(name)}, row", report)
            elif rows:
                report.note("sheets skipped for having no text column (see --text-column)", quote(name))


def _named_rows(rows: Iterator[conll.Row], unit: str, report: Report) -> Rows:
    number, header = next(rows)
    header = [name.strip() for name in header]
    if doubled := [name for name in header if name and header.count(name) > 1]:
        raise report.refuse(f"two columns are named {quote(doubled[0])}. Rename one.", f"{unit} {number}")
    for number, cells in rows:
        try:
            if any(cell.strip() for cell in cells):
                yield f"{unit} {number}", as_record(header, cells)
        except BadRecord as error:
            report.fault(f"{unit} {number}", error)


def _text_rows(lines: Iterable[str], path: Path, unit: str) -> Rows:
    source = {} if str(path) == "-" else {"source": str(path)}
    if unit == "file":
        yield "", source | {"text": "".join(lines)}
        return
    # Lines with the same key are one document.
    numbered = enumerate(lines, start=1)
    for key, group in itertools.groupby(numbered, lambda row: row[1].strip() and (unit != "line" or row[0])):
        if key:
            rows = list(group)
            text = "".join(line for _, line in rows).rstrip("\r\n")
            yield f"line {rows[0][0]}", source | {"line": rows[0][0], "text": text}
