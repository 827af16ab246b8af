"""Amazon Comprehend's annotations: a CSV file of offsets, with the documents in files beside it."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from ..options import ReadOptions
from ..records import RawSpan, SpanRecord
from ..report import BadRecord, InputError, Report, quote
from ..source import Source
from ..textfile import read_text, split_lines
from . import delimited, fields

_COLUMNS = {"file", "beginoffset", "endoffset", "type"}


def recognises(source: Source) -> bool:
    return bool(source.sample) and set(map(fields.normalize, source.sample[0].split(","))) >= _COLUMNS


def read(source: Source) -> Iterator[SpanRecord]:
    """With a Line column, each line of a file is a document. Those that no row names have no entities."""
    documents: dict[str, list[SpanRecord]] = {}
    for number, row in _rows(source):
        try:
            name = row.get("file", "")
            if name not in documents:
                documents[name] = _documents(source, name, is_by_line="line" in row)
            line = fields.offset(row.get("line", 0))
            if not 0 <= line < len(documents[name]):
                raise BadRecord(f"{quote(name)} has no line {line}, counted from 0.")
            start, end = fields.offset(row.get("beginoffset")), fields.offset(row.get("endoffset"))
            documents[name][line].spans.append(RawSpan(start, end, row.get("type", "")))
        except BadRecord as error:
            source.report.fault(f"line {number}", error)
    return (record for record in itertools.chain(*documents.values()) if record.text.strip() or record.spans)


def companions(path: Path) -> list[Path]:
    if path.suffix.lower() != ".csv" or not path.is_file():
        return []
    source = Source(path, ReadOptions(), Report(str(path), is_quiet=True), is_labelled=True)
    try:
        names = {row.get("file", "") for _, row in _rows(source)} if recognises(source) else set()
    except InputError:  # reading the file reports it
        return []
    return [path.parent / Path(name).name for name in names]


def _rows(source: Source) -> Iterator[tuple[int, dict[str, str]]]:
    rows = (row for row in delimited.quoted_rows(source.lines(), ",", 1, source.report, padded=True) if any(row[1]))
    _, header = next(rows, (0, []))
    names = [fields.normalize(name) for name in header]
    return ((number, dict(zip(names, cells, strict=False))) for number, cells in rows)


def _documents(source: Source, name: str, *, is_by_line: bool) -> list[SpanRecord]:
    # Only its last part counts, so that a file of labels cannot have any other file read.
    path = source.path.parent / Path(name.replace("\0", "")[-255:]).name
    if not path.is_file():
        raise source.report.refuse(f"its documents are in {quote(name)}, which is not beside it.")
    text = read_text(path, source.options.encoding, source.report)
    if not is_by_line:
        return [SpanRecord(path.name, text, [])]
    return [SpanRecord(f"{path.name} line {number}", line, []) for number, line in enumerate(split_lines(text), 1)]
