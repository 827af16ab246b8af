"""CSV and TSV: find the separator and the header, and cut lines into cells."""

import contextlib
import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from ..report import Report
from ..textfile import MAX_RECORD_CHARACTERS
from .conll import Row

SEPARATORS = (",", ";", "\t", "|")
# Titles and blank rows may stand above the header.
HEADER_ROWS = 30


def find_header(lines: Sequence[str], is_header: Callable[[list[str]], bool]) -> tuple[int, str] | None:
    """Return the index of the header line and its separator. `csv.Sniffer` fails on title rows and on JSON in cells."""
    for index, line in enumerate(lines[:HEADER_ROWS]):
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            if len(line) < 10_000 and is_header(split_line(line.rstrip("\r\n"), separator)):
                return index, separator
    return None


def likeliest_separator(lines: Sequence[str]) -> str:
    """For a table with no header that is known. Quotation marks are left out, since there they are often words."""
    sample = "\n".join(line.rstrip("\r\n")[:1000] for line in lines[:200] if line.strip())
    try:
        return csv.Sniffer().sniff(re.sub("[\"']", "", sample), "".join(SEPARATORS)).delimiter
    except csv.Error:
        return next((separator for separator in SEPARATORS if separator in sample), SEPARATORS[0])


def split_line(line: str, separator: str) -> list[str]:
    """Cut one line. A quotation mark that does not close on the line is a word, as in CoNLL."""
    if '"' in line:
        with contextlib.suppress(csv.Error):
            cells = next(csv.reader([line], delimiter=separator, strict=True, skipinitialspace=True))
            if not any("\t" in cell for cell in cells):
                return cells
    return line.split(separator)


def rows_by_line(lines: Iterable[str], separator: str, first_number: int) -> Iterator[Row]:
    for number, line in enumerate(lines, start=first_number):
        yield number, split_line(line.rstrip("\r\n"), separator)


def quoted_rows(
    lines: Iterable[str], separator: str, first_number: int, report: Report, *, padded: bool = False
) -> Iterator[Row]:
    """Cut lines, with their ends, into rows whose quoted cells may span lines."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=padded)
    number = first_number
    try:
        for cells in reader:
            yield number, cells
            number = first_number + reader.line_num
    except csv.Error as error:
        cause = f"the quotation marks do not pair up ({error}). In a quoted cell, write each one twice."
        raise report.refuse(cause, f"line {number}") from None
