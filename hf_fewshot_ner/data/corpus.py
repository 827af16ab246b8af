"""Stream the documents to tag from files, folders or standard input. Imports no torch."""

import itertools
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .detection import binary_format, folder_files
from .formats import arrow, conll, delimited, fields, json_files, spreadsheets
from .formats.label_studio import is_task, task_text
from .formats.tables import as_record
from .options import ReadOptions, check_encoding
from .report import BadRecord, InputError, Report, quote, quote_all, raise_faults
from .tag_schemes import looks_like_tag
from .textfile import MAX_RECORD_CHARACTERS, plain_suffix, stream_lines

logger = logging.getLogger(__name__)

CORPUS_FORMATS = ("text", "jsonl", "json", "csv", "conll", "xlsx", "parquet", "arrow")
TEXT_UNITS = ("line", "paragraph", "file")
_SUFFIXES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json", ".csv": "csv", ".conll": "conll"}
_LINES_TO_JUDGE = 50
# Records with their places.
Rows = Iterator[tuple[str, Any]]


@dataclass(frozen=True)
class Corpus:
    """Iterating gives each document as a record with a `text`, and whatever other fields it had.

    Attributes:
        unit: What one document is in plain text. Default: a line, but in a folder a whole file.
        skip_bad: Leave out faulty records of the named files. Faults in a folder's files are always logged and skipped.
        is_excluded: Tells the files in a folder that are output, not input.
    """

    sources: Sequence[Path]
    format: str | None = None
    text_column: str | None = None
    encoding: str | None = None
    unit: str | None = None
    skip_bad: bool = False
    is_excluded: Callable[[Path], bool] = lambda path: False

    @property
    def is_stream(self) -> bool:
        """Whether a source can be read only once, as a pipe can."""
        return any(str(source) == "-" or not (source.is_file() or source.is_dir()) for source in self.sources)

    def check(self) -> int | None:
        """Read everything once, to report faults before a model loads. Return the count, or None for a stream."""
        check_encoding(self.encoding)
        for source in self.sources:
            if str(source) != "-" and not source.exists():
                raise InputError(f"{source}: no such file or folder.")
        if self.is_stream:
            return None
        count = sum(1 for _ in self._documents(is_quiet=False, stops_at_once=False))
        if not count:
            raise InputError(f"{', '.join(map(str, self.sources))}: there is no text to tag.")
        return count

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return self._documents(is_quiet=not self.is_stream, stops_at_once=True)

    def _documents(self, *, is_quiet: bool, stops_at_once: bool) -> Iterator[dict[str, Any]]:
        faults = []
        for source in self.sources:
            report = Report(str(source), is_quiet=is_quiet)
            is_folder = str(source) != "-" and source.is_dir() and not arrow.is_saved_dataset(source)
            for document in self._read_folder(source, report) if is_folder else self._read(source, report, False):
                if stops_at_once and not self.skip_bad:
                    raise_faults(report.faults)
                yield document
            faults += report.faults
            for fault in report.faults if self.skip_bad else ():
                report.note("bad records skipped", fault)
            report.log_notes()
        if not self.skip_bad:
            raise_faults(faults)

    def _read_folder(self, folder: Path, report: Report) -> Iterator[dict[str, Any]]:
        for file in folder_files(folder, report):
            if file.suffix == ".ann" or self.is_excluded(file):
                report.note("files skipped as not data", file.name)
                continue
            own, count = Report(str(file), is_quiet=report.is_quiet), 0
            try:
                if file.exists() and not (file.is_file() or file.is_dir()):
                    raise own.refuse("this is not a regular file.")
                for document in self._read(file, own, True):
                    count += 1
                    yield document
            except (InputError, OSError) as error:
                own.faults.append(f"{error} {'The rest of the file' if count else 'The file'} is unreadable.")
            for fault in own.faults:
                report.note("unreadable files and records skipped")
                if not report.is_quiet:
                    logger.warning("Skipped: %s", fault)
            report.absorb(own)

    def _read(self, path: Path, report: Report, is_in_folder: bool) -> Iterator[dict[str, Any]]:
        source = {"source": str(path)} if is_in_folder or len(self.sources) > 1 else {}
        for place, value in self._rows(path, report, is_in_folder):
            try:
                document = self._document(value, report)
            except BadRecord as error:
                report.fault(place, error)
            else:
                yield document | {name: path for name, path in source.items() if name not in document}

    def _rows(self, path: Path, report: Report, is_in_folder: bool) -> Rows:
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

    def _text_field(self, names: Iterable[Any]) -> Any:
        wanted = [fields.normalize(self.text_column)] if self.text_column else (*fields.TEXT, *fields.WORDS[:3])
        return next(iter(fields.find(names, wanted)), None)

    def _no_text(self, names: Iterable[Any]) -> str:
        wanted = f"no field {self.text_column!r}" if self.text_column else "no text"
        return f"{wanted} among {quote_all(names)}. Name the text's field with --text-column."

    def _table_rows(self, head: list[str], lines: Iterator[str], report: Report) -> Rows:
        found = delimited.find_header(head, lambda cells: self._text_field(cells) is not None)
        if found is None:
            first = next((line.strip() for line in head if line.strip()), "")
            raise report.refuse(
                self._no_text(delimited.split_line(first, delimited.likeliest_separator(head))), "line 1"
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
                index for index, (_, cells) in enumerate(rows[: delimited.HEADER_ROWS]) if self._text_field(cells)
            ]
            if headers:
                yield from _named_rows(iter(rows[headers[0] :]), f"sheet {quote(name)}, row", report)
            elif rows:
                report.note("sheets skipped for having no text column (see --text-column)", quote(name))

    def _document(self, value: Any, report: Report) -> dict[str, Any]:
        if isinstance(value, str):
            value = {self.text_column or "text": value}
        if is_task(value):
            text = task_text(value["data"], set(), ReadOptions(text_column=self.text_column))
            return {name: value[name] for name in ("id",) if name in value} | {"text": text}
        if not isinstance(value, Mapping):
            raise BadRecord(f"a record should be an object with a text, not {quote(value)}.")
        if (field := self._text_field(value)) is None:
            raise BadRecord(self._no_text(value))
        text = value[field]
        if isinstance(text, list) and all(isinstance(word, str) for word in text):
            text = " ".join(text)
        if not isinstance(text, str):
            raise BadRecord(f"the field {quote(field)} holds {quote(text)}, which is not text.")
        if len(text) > MAX_RECORD_CHARACTERS:
            raise BadRecord(f"the text is longer than the limit of {MAX_RECORD_CHARACTERS:,} characters.")
        private = fields.naming_annotators(value)
        for name in private:
            report.note(f"records whose field {quote(name)} is left out, as it may name an annotator")
        # The output's own two fields would overwrite these.
        renamed: dict[Any, Any] = {name: f"input_{name}" for name in ("text", "entities") if name != field}
        dropped = [*private, field] if value[field] is text else private
        return {renamed.get(name, name): item for name, item in value.items() if name not in dropped} | {"text": text}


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
    for is_filled, group in itertools.groupby(enumerate(lines, start=1), key=lambda row: bool(row[1].strip())):
        for rows in (([row] for row in group) if unit == "line" else [list(group)]) if is_filled else ():
            text = "".join(line for _, line in rows).rstrip("\r\n")
            yield f"line {rows[0][0]}", source | {"line": rows[0][0], "text": text}
