"""Excel workbooks."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

from ..records import Record
from ..report import Report, quote
from ..source import Rows, Source
from ..textfile import EXPANSION_ALLOWANCE, MAX_EXPANSION
from . import fields
from .conll import Row
from .delimited import HEADER_ROWS
from .tables import is_header, named_rows, read_table, read_without_header


def recognises(source: Source) -> bool:
    if not source.magic.startswith(b"PK"):
        return False
    if source.suffix == ".xlsx":
        return True
    try:
        with zipfile.ZipFile(source.path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False


def read(source: Source) -> Iterator[Record]:
    """Read every sheet that has a header, or the only sheet."""
    options, report = source.options, source.report
    sheets = _read_sheets(source.path, report)
    for name, rows in sheets.items():
        unit = f"sheet {quote(name)}, row"
        header = next((index for index, (_, cells) in enumerate(rows[:HEADER_ROWS]) if is_header(cells, options)), None)
        if header is not None:
            for number, cells in rows[:header]:
                if any(cells):
                    report.note("rows above the header skipped", f"{unit} {number}")
            yield from read_table(rows[header:], options, report, unit)
        elif len(sheets) == 1:
            yield from read_without_header(rows, options, report, unit)
        else:
            report.note("sheets skipped for having no text and label columns", quote(name))


def read_texts(source: Source) -> Rows:
    for name, rows in _read_sheets(source.path, source.report).items():
        for index, (_, cells) in enumerate(rows[:HEADER_ROWS]):
            if fields.text_field(cells, source.options.text_column):
                yield from named_rows(iter(rows[index:]), f"sheet {quote(name)}, row", source.report)
                break
        else:
            source.report.note("sheets skipped for having no text column (see --text-column)", quote(name))


def _read_sheets(path: Path, report: Report) -> dict[str, list[Row]]:
    """Return the rows of each sheet that is not empty."""
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > max(EXPANSION_ALLOWANCE, MAX_EXPANSION * path.stat().st_size):
            raise ValueError(f"it expands more than {MAX_EXPANSION}-fold")
        with path.open("rb") as file:
            workbook = load_workbook(file, read_only=True, data_only=True)
            for sheet in workbook.worksheets:
                sheet.reset_dimensions()  # some writers state a wrong size, and rows past it would be lost
            values = {sheet.title: list(sheet.iter_rows(values_only=True)) for sheet in workbook.worksheets}
    except Exception as error:  # openpyxl lets through whatever its XML and zip readers raise
        raise report.refuse(f"this workbook cannot be read: {error}.") from error
    sheets = {}
    for name, rows in values.items():
        numbered = []
        for number, row in enumerate(rows, start=1):
            numbered.append((number, [_text(value, f"sheet {quote(name)}, row {number}", report) for value in row]))
        if any(any(cells) for _, cells in numbered):
            sheets[name] = numbered
    return sheets


def _text(value: object, place: str, report: Report) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool) or not isinstance(value, int | float):
        report.note(
            "cells that Excel holds as dates or truth values, which may have been typed otherwise", f"{place}: {value}"
        )
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).removesuffix(" 00:00:00")
