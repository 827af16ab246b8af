"""Tables with a header: one row per word, per text or per mention."""

import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..options import ReadOptions
from ..records import Record, TaggedRecord
from ..report import BadRecord, Report, quote
from ..tag_schemes import looks_like_tag
from . import delimited, fields
from .conll import Row, read_columns
from .layouts import read_values

_SENTENCE_IDS = (
    "sentenceid",
    "sentid",
    "sentenceno",
    "sentencenumber",
    "sentencenum",
    "sentenceidx",
    "sentenceindex",
    "sentence",
    "sent",
)
_DOCUMENT_IDS = ("documentid", "docid", "doc", "document", "id")
_LABELS = (*fields.TAGS, *fields.SPANS, *fields.TYPE)


def is_header(cells: list[str], options: ReadOptions) -> bool:
    return all(_columns(cells, options))


def read_delimited(text: str, options: ReadOptions, report: Report) -> Iterator[Record]:
    lines = list(io.StringIO(text, newline=""))
    found = delimited.find_header(lines, lambda cells: is_header(cells, options))
    # Label Studio names its label column after the user's config, and typed markup needs none.
    found = found or delimited.find_header(
        lines,
        lambda cells: (
            bool(fields.find(cells, fields.TEXT[:2])) and not any(looks_like_tag(cell, options) for cell in cells)
        ),
    )
    if found is None:
        yield from read_without_header(
            delimited.rows_by_line(lines, delimited.likeliest_separator(lines), 1), options, report, "line"
        )
        return
    index, separator = found
    for number, line in enumerate(lines[:index], start=1):
        if re.search(r"\w", line):
            report.note("lines above the header skipped", f"line {number}")
    rows = list(delimited.rows_by_line(lines[index:], separator, index + 1))
    if not _has_word_rows(rows, options):
        rows = list(
            delimited.quoted_rows(lines[index:], separator, index + 1, report, padded=f"{separator} " in lines[index])
        )
    yield from read_table(rows, options, report, "line")


def read_without_header(rows: Iterable[Row], options: ReadOptions, report: Report, unit: str) -> Iterator[Record]:
    trimmed = [(number, _without_empty_tail([cell.strip(" ") for cell in cells])) for number, cells in rows]
    first_cells = next((cells for _, cells in trimmed if cells), [])
    has_unknown_header = (
        not any(looks_like_tag(cell, options) or cell.isdecimal() for cell in first_cells) and len(first_cells) > 1
    )
    if has_unknown_header and any(looks_like_tag(cell, options) for _, cells in trimmed for cell in cells):
        is_tag_elsewhere = sum(cells[-1:] == first_cells[-1:] for _, cells in trimmed) > 1
        if not is_tag_elsewhere:
            cause = f"cannot tell the text and label columns from {quote(' | '.join(first_cells), 80)}."
            raise report.refuse(f"{cause} Name them with --text-column and --label-column.")
    return read_columns(trimmed, options, report, unit)


def read_table(rows: Sequence[Row], options: ReadOptions, report: Report, unit: str) -> Iterator[Record]:
    """`rows` starts with the header."""
    header = [name.strip() for name in rows[0][1]]
    plain = [fields.normalize(name) for name in header]
    for name in _columns(header, options):
        if name and plain.count(fields.normalize(name)) > 1:
            raise report.refuse(f"two columns are named {quote(name)}. Rename one.", f"{unit} {rows[0][0]}")
    table = [(number, cells) for number, cells in rows[1:] if [cell.strip() for cell in cells] != header]
    if _has_word_rows(rows, options):
        return _word_rows(header, table, options, report, unit)
    records = _text_rows(header, table, options, report, unit)
    if fields.find(header, fields.START) and fields.find(header, fields.END):
        records = _merge_mention_rows(records, _columns(header, options)[0], options)
        options = ReadOptions(label_names=options.label_names)
    return read_values(records, options, report)


def _columns(header: list[str], options: ReadOptions) -> tuple[str | None, str | None]:
    """Return the names of the text or word column, and of the label column."""
    default_text = (
        fields.TEXT
        if fields.find(header, fields.START) and fields.find(header, fields.TEXT)
        else (*fields.WORDS, *fields.TEXT)
    )
    text = fields.find(header, [fields.normalize(options.text_column)] if options.text_column else default_text)
    labels = fields.find(header, [fields.normalize(options.label_column)] if options.label_column else _LABELS)
    return next(iter(text), None), next(iter(labels), None)


def _has_word_rows(rows: Sequence[Row], options: ReadOptions) -> bool:
    header = rows[0][1]
    text, labels = _columns(header, options)
    if text is None or labels is None or (fields.find(header, fields.START) and fields.find([text], fields.TEXT)):
        return False
    word, tag = header.index(text), header.index(labels)
    filled = [cells for _, cells in rows[1:1000] if len(cells) > max(word, tag) and cells[word].strip()]
    return 2 * sum(
        " " not in cells[word].strip() and not cells[tag].lstrip().startswith("[") for cells in filled
    ) > len(filled)


def _without_empty_tail(cells: list[str]) -> list[str]:
    while cells and not cells[-1].strip():
        cells = cells[:-1]
    return cells


def as_record(header: list[str], cells: list[str]) -> dict[str, str]:
    if len(_without_empty_tail(cells)) > len(_without_empty_tail(header)):
        raise BadRecord(
            f"the row has {len(cells)} cells and the header has {len(header)}. "
            "Put quotes around a cell that holds the separator."
        )
    return dict(zip(header, [*cells, *[""] * len(header)], strict=False))


def _word_rows(
    header: list[str], rows: Sequence[Row], options: ReadOptions, report: Report, unit: str
) -> Iterator[TaggedRecord]:
    word_column, tag_column = map(str, _columns(header, options))
    id_columns = _id_columns(header, rows, word_column)
    positions = [header.index(name) for name in id_columns]
    has_ids = any(cell for _, cells in rows for index, cell in enumerate(cells) if index in positions)
    if rows and not has_ids and all(any(cells) for _, cells in rows[:-1]):
        report.warn("no sentence_id column or blank row marks the sentences, so all the words are read as one record.")
    current: dict[str, str] = {}
    words: list[str] = []
    tags: list[str] = []
    numbers: list[int] = []
    is_faulty = False
    for number, cells in [*rows, (0, [])]:
        is_blank = not any(cell.strip() for cell in cells)
        row = dict(zip(header, (cell.strip(" ") for cell in cells), strict=False))
        ids = current | {name: row[name] for name in id_columns if row.get(name)}
        # Where ids mark the sentences, a blank row is only white space.
        if ids != current or (is_blank and not id_columns) or not number:
            if words and not is_faulty:
                yield TaggedRecord(f"{unit} {numbers[0]}", words, tags, numbers)
            words, tags, numbers, is_faulty, current = [], [], [], False, ids
        if is_blank:
            continue
        try:
            as_record(header, cells)
            if not row.get(word_column) or not row.get(tag_column):
                raise BadRecord(
                    f"{quote(row[word_column])} has no tag." if row.get(word_column) else "the word is missing."
                )
        except BadRecord as error:
            if not is_faulty:
                report.fault(f"{unit} {number}", error)
            is_faulty = True
        else:
            words.append(row[word_column])
            tags.append(row[tag_column])
            numbers.append(number)


def _id_columns(header: list[str], rows: Sequence[Row], word_column: str) -> list[str]:
    """Return the columns that tell sentences apart. One that changes on every row numbers the words instead."""

    def repeats(name: str) -> bool:
        index = header.index(name)
        values = [cells[index].strip() for _, cells in rows if len(cells) > index and any(cells)]
        return any(values) and any(not right or left == right for left, right in itertools.pairwise(values))

    sentence_ids = [name for name in fields.find(header, _SENTENCE_IDS) if name != word_column]
    others = [name for name in fields.find(header, _DOCUMENT_IDS) if repeats(name)]
    has_blank_rows = any(not any(cells) for _, cells in rows[:-1])
    return sentence_ids[:1] + others if sentence_ids or not has_blank_rows else []


def _text_rows(
    header: list[str], rows: Sequence[Row], options: ReadOptions, report: Report, unit: str
) -> Iterator[tuple[str, Any]]:
    text_column, label_column = _columns(header, options)
    holds_words = bool(fields.find([text_column], fields.WORDS))
    for number, cells in rows:
        if not any(cell.strip() for cell in cells):
            continue
        try:
            record: dict[str, Any] = as_record(header, cells)
            # With one row per mention, an empty text means the one above.
            if not (record[str(text_column)] or record.get(str(label_column)) or fields.find(header, fields.START)):
                report.note("rows with no text and no labels skipped", f"{unit} {number}")
                continue
            for name, cell in record.items():
                if (
                    name == label_column
                    or (name == text_column and holds_words)
                    or (name != text_column and re.match(r"\s*\[\s*[\[{(]", cell))
                ):
                    record[name] = fields.decode_cell(cell)
            if holds_words and isinstance(record[str(text_column)], str):
                record |= {
                    str(name): record[str(name)].split()
                    for name in (text_column, label_column)
                    if isinstance(record.get(str(name)), str)
                }
            yield f"{unit} {number}", record
        except BadRecord as error:
            report.fault(f"{unit} {number}", error)


def _merge_mention_rows(
    records: Iterable[tuple[str, Any]], text_column: str | None, options: ReadOptions
) -> Iterator[tuple[str, Any]]:
    merged: dict[str, tuple[str, dict[str, Any]]] = {}
    text = ""
    for place, row in records:
        text = row.pop(text_column) or text
        entities = merged.setdefault(text, (place, {"text": text, "entities": []}))[1]["entities"]
        if options.label_column:
            row["entity_group"] = fields.first(row, [fields.normalize(options.label_column)])
        if any(fields.first(row, names) for names in (fields.START, fields.END, fields.TYPE)):
            entities.append({name: cell for name, cell in row.items() if cell != ""})
    return iter(merged.values())
