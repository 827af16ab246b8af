"""One word per line with no header: CoNLL and its relatives."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ...models.tags import split_tag
from ..options import ReadOptions
from ..records import TaggedRecord
from ..report import Report, quote
from ..tag_schemes import looks_like_tag

# A line's number and its cells. No cells means a blank line.
Row = tuple[int, list[str]]

_CHUNK_TYPES = frozenset(["NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"])
_SPACES = re.compile(" +")


def read_conll(lines: Iterable[str], options: ReadOptions, report: Report) -> Iterator[TaggedRecord]:
    rows = [(number, _split(line)) for number, line in enumerate(lines, start=1)]
    last_cells = [cells[-1] for _, cells in rows if len(cells) > 1]
    if 2 * sum(cell != _unquoted(cell) for cell in last_cells) > len(last_cells):  # a spreadsheet quoted every cell
        rows = [(number, [_unquoted(cell) for cell in cells]) for number, cells in rows]
    return read_columns(rows, options, report)


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def read_columns(
    rows: Sequence[Row], options: ReadOptions, report: Report, unit: str = "line"
) -> Iterator[TaggedRecord]:
    rows = [(number, [] if cells and cells[0].startswith("-DOCSTART-") else cells) for number, cells in rows]
    data = [cells for _, cells in rows if cells and not cells[0].startswith("#")] or [
        cells for _, cells in rows if cells
    ]
    if not data:
        return
    widths = Counter(len(cells) for cells in data if len(cells) > 1)
    width = widths.most_common(1)[0][0] if widths else 2
    regular = [cells for cells in data if len(cells) == width]
    tag_column = (
        _column(options.label_column, width, report) if options.label_column else _tag_column(regular, options, report)
    )
    word_column = (
        _column(options.text_column, width, report) if options.text_column else _word_column(regular, tag_column)
    )
    if width > 2:
        report.format += f" (words in column {word_column + 1}, tags in column {tag_column + 1})"
    known_tags = {cells[tag_column] for cells in regular}
    # A spreadsheet saves the word " as """", and then never leaves a lone one.
    is_quoted = all(cells[word_column] != '"' for cells in regular)

    def is_comment(cells: list[str]) -> bool:
        is_word = len(cells) == width and (
            cells[tag_column] in known_tags or looks_like_tag(cells[tag_column], options)
        )
        return cells[0].startswith("#") and not is_word

    for has_cells, group in itertools.groupby(rows, key=lambda row: bool(row[1])):
        if not has_cells:
            continue
        words: list[str] = []
        tags, numbers, faults = [], [], len(report.faults)
        for number, cells in group:
            if is_comment(cells) and (not words or len(" ".join(cells).split()) > 2):
                report.note("comment lines skipped")
            elif (cause := _row_fault(cells, width, word_column, tag_column)) is None:
                word = cells[word_column]
                words.append('"' if is_quoted and word == '""""' else word)
                tags.append(cells[tag_column])
                numbers.append(number)
            elif len(report.faults) == faults:
                report.fault(f"{unit} {number}", cause)
        if words and len(report.faults) == faults:
            yield TaggedRecord(f"{unit} {numbers[0]}", words, tags, numbers)


def _split(line: str) -> list[str]:
    if "\t" in line.strip(" \t"):
        return [cell for cell in (cell.strip(" ") for cell in line.split("\t")) if cell]
    cells = _SPACES.split(line.strip(" \t")) if line.strip() else []
    # A type's name may hold spaces: "Ana B-First name".
    has_spaced_type = (
        len(cells) > 2
        and split_tag(cells[1])[0]
        and not any(cell in ("O", "_", "-") or split_tag(cell)[0] for cell in cells[2:])
    )
    return [cells[0], " ".join(cells[1:])] if has_spaced_type else cells


def _row_fault(cells: list[str], width: int, word_column: int, tag_column: int) -> str | None:
    if len(cells) == 1:
        return f"{quote(cells[0])} stands alone: its tag or its word is missing."
    if len(cells) != width:
        return f"the line that starts with {quote(cells[0])} has {len(cells)} columns, and the others have {width}."
    return None if cells[word_column] and cells[tag_column] else "the word or the tag is missing."


def _column(choice: str, width: int, report: Report) -> int:
    if not (str(choice).isdecimal() and 1 <= int(choice) <= width):
        raise report.refuse(
            f"there is no column {choice!r}. The file has no header, so give a number from 1 to {width}."
        )
    return int(choice) - 1


def _tag_column(rows: Sequence[list[str]], options: ReadOptions, report: Report) -> int:
    columns = [Counter(column) for column in zip(*rows, strict=True)]
    shares = [
        sum(count for value, count in column.items() if looks_like_tag(value, options)) / len(rows)
        for column in columns
    ]
    if not any(shares):
        if columns and (
            options.label_names
            or all(value.isdecimal() for value in columns[-1])
            or 2 * len(columns[-1]) < len(columns[0])
        ):
            return len(columns) - 1
        raise report.refuse(
            "no labels found. Expected a word and a tag on each line, [text](Type) markup, JSON, "
            "or a table with a header."
        )
    candidates = [index for index, share in enumerate(shares) if share >= 0.6 * max(shares)]

    def names_entities(index: int) -> bool:
        names = {split_tag(value)[1] for value in columns[index]} - {"O", "_", "-"}
        return len(columns[index]) > 1 and not names <= _CHUNK_TYPES and not all(name.isdecimal() for name in names)

    informative = [index for index in candidates if names_entities(index)]
    if len(informative) > 1 and len(columns) > 2:
        numbers = " and ".join(str(index + 1) for index in informative)
        raise report.refuse(f"columns {numbers} all hold tags. Choose one with --label-column.")
    return (informative or candidates)[-1]


def _word_column(rows: Sequence[list[str]], tag_column: int) -> int:
    """The first column that is neither the tags, nor a word's or a sentence's number."""
    others = [index for index in range(len(rows[0])) if index != tag_column] if rows else [0]
    return next(
        (index for index in others if not all(re.fullmatch(r"[\d.-]+", cells[index]) for cells in rows)), others[0]
    )
