"""Tables with a header: one row per word, per text or per mention."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from ..options import ReadOptions
from ..records import Record, TaggedRecord
from ..report import BadRecord, Report, quote
from ..source import Rows, Source
from ..tag_schemes import looks_like_tag
from . import conll, delimited, fields, markup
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
_MENTION_COLUMNS = ("entity", "mention", "entitytext", "entityname", "spantext")
_LABELS = (*fields.TAGS, *fields.SPANS, *fields.TYPE)


def is_header(cells: list[str], options: ReadOptions) -> bool:
    return all(_columns(cells, options))


def recognises(source: Source) -> bool:
    options = source.options
    if source.suffix == ".csv":
        return True
    if not source.is_labelled:
        return (source.suffix == ".tsv" or bool(options.text_column)) and not conll.recognises(source)
    header = delimited.find_header(source.head, lambda cells: is_header(cells, options))
    if header:
        # In IO tags "text<tab>Label" can be data. A header has no tagged word above it.
        above = [line.split() for line in source.head[: header[0]] if line.strip()]
        if not any(looks_like_tag(cells[-1], options) for cells in above):
            return True
    if source.suffix == ".tsv" and markup.MARKUP.search("".join(source.head)):
        return not conll.has_columns(source)
    separator = delimited.likeliest_separator(source.sample)
    has_one_cell = all(len(line.split()) == 1 for line in source.sample[:5])
    return conll.tagged_share(source, separator) >= 0.3 > conll.tagged_share(source, None) and has_one_cell


def read_texts(source: Source) -> Rows:
    head, column = source.head, source.options.text_column
    found = delimited.find_header(head, lambda cells: fields.text_field(cells, column) is not None)
    if found is None:
        first = source.sample[0].strip() if source.sample else ""
        names = delimited.split_line(first, delimited.likeliest_separator(head))
        raise source.report.refuse(fields.no_text_cause(names, column), "line 1")
    index, separator = found
    if any(line.strip() for line in head[:index]):
        source.report.note("lines above the header skipped", f"up to line {index}")
    lines = itertools.islice(source.lines(), index, None)
    rows = delimited.quoted_rows(lines, separator, index + 1, source.report, padded=f"{separator} " in head[index])
    return named_rows(rows, "line", source.report)


def named_rows(rows: Iterator[Row], unit: str, report: Report) -> Rows:
    """Give each row its cells under the names in the first."""
    number, header = next(rows)
    header = [name.strip() for name in header]
    if doubled := [name for name in header if name and header.count(name) > 1]:
        raise report.refuse(f"two columns are named {quote(doubled[0])}. Rename one.", f"{unit} {number}")
    for number, cells in rows:
        try:
            if any(cell.strip() for cell in cells):
                yield f"{unit} {number}", _as_record(header, cells)
        except BadRecord as error:
            report.fault(f"{unit} {number}", error)


def read(source: Source) -> Iterator[Record]:
    options, report = source.options, source.report
    lines = list(source.lines())

    def names_only_the_text(cells: list[str]) -> bool:
        """Label Studio names its label column after the user's config, and typed markup needs none."""
        return bool(fields.find(cells, fields.TEXT[:2])) and not any(looks_like_tag(cell, options) for cell in cells)

    found = delimited.find_header(lines, lambda cells: is_header(cells, options))
    found = found or delimited.find_header(lines, names_only_the_text)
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
    if _has_mention_rows(header):
        records = _merge_mention_rows(records, _columns(header, options)[0], options)
        options = ReadOptions(label_names=options.label_names, span_end=options.span_end)
    return read_values(records, options, report)


def _has_mention_rows(header: list[str]) -> bool:
    """Whether each row is one mention: by its offsets, or by its string beside the text that it is in."""
    if fields.find(header, fields.START) and fields.find(header, fields.END):
        return True
    has_string = fields.find(header, _MENTION_COLUMNS) and fields.find(header, fields.TYPE[:-1])
    return bool(has_string and fields.find(header, fields.TEXT))


def _columns(header: list[str], options: ReadOptions) -> tuple[str | None, str | None]:
    """Return the names of the text or word column, and of the label column."""
    has_text_and_offsets = fields.find(header, fields.START) and fields.find(header, fields.TEXT)
    default_text = fields.TEXT if has_text_and_offsets else (*fields.WORDS, *fields.TEXT)
    text = fields.find(header, [fields.normalize(options.text_column)] if options.text_column else default_text)
    labels = fields.find(header, [fields.normalize(options.label_column)] if options.label_column else _LABELS)
    return next(iter(text), None), next(iter(labels), None)


def _has_word_rows(rows: Sequence[Row], options: ReadOptions) -> bool:
    header = rows[0][1]
    text, labels = _columns(header, options)
    if text is None or labels is None or (_has_mention_rows(header) and fields.find([text], fields.TEXT)):
        return False
    word, tag = header.index(text), header.index(labels)
    filled = [cells for _, cells in rows[1:1000] if len(cells) > max(word, tag) and cells[word].strip()]
    one_word = [cells for cells in filled if " " not in cells[word].strip() and not cells[tag].lstrip().startswith("[")]
    return 2 * len(one_word) > len(filled)


def _without_empty_tail(cells: list[str]) -> list[str]:
    while cells and not cells[-1].strip():
        cells = cells[:-1]
    return cells


def _as_record(header: list[str], cells: list[str]) -> dict[str, str]:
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
    rows = _without_comments(rows, len(header), report)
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
            _as_record(header, cells)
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


def _without_comments(rows: Sequence[Row], width: int, report: Report) -> list[Row]:
    kept = []
    for number, cells in rows:
        if len(cells) == 1 < width and cells[0].startswith("# "):
            report.note("comment lines skipped")
        else:
            kept.append((number, cells))
    return kept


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
) -> Iterator[tuple[str, dict[str, object]]]:
    text_column, label_column = _columns(header, options)
    for number, cells in rows:
        if not any(cell.strip() for cell in cells):
            continue
        try:
            row = _as_record(header, cells)
            # With one row per mention, an empty text means the one above.
            if row.get(str(text_column)) or row.get(str(label_column)) or _has_mention_rows(header):
                yield f"{unit} {number}", _decoded(row, str(text_column), str(label_column))
            else:
                report.note("rows with no text and no labels skipped", f"{unit} {number}")
        except BadRecord as error:
            report.fault(f"{unit} {number}", error)


def _decoded(row: dict[str, str], text_column: str, label_column: str) -> dict[str, object]:
    """Turn the cells that hold lists into lists."""
    holds_words = bool(fields.find([text_column], fields.WORDS))
    record: dict[str, object] = dict(row)
    for name, cell in row.items():
        is_list = holds_words if name == text_column else name == label_column or re.match(r"\s*\[\s*[\[{(]", cell)
        if is_list:
            record[name] = fields.decode_cell(cell)
    if holds_words and isinstance(record[text_column], str):
        for name in (text_column, label_column):
            if isinstance(record.get(name), str):
                record[name] = row[name].split()
    return record


def _merge_mention_rows(
    rows: Iterable[tuple[str, dict[str, object]]], text_column: str | None, options: ReadOptions
) -> Iterator[tuple[str, dict[str, object]]]:
    places: dict[str, str] = {}
    entities: dict[str, list[dict[str, object]]] = {}
    text = ""
    for place, row in rows:
        text = str(row.pop(str(text_column), "")) or text
        places.setdefault(text, place)
        own = entities.setdefault(text, [])
        if options.label_column:
            row["entity_group"] = fields.chosen(row, options.label_column)
        if any(fields.first(row, names) for names in (fields.START, fields.END, fields.TYPE)):
            own.append({name: cell for name, cell in row.items() if cell != ""})
    return ((place, {"text": text, "entities": entities[text]}) for text, place in places.items())
