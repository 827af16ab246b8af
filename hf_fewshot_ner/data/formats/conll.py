"""One word per line with no header: CoNLL and its relatives."""

import itertools
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...models.text_example import Example
from ...models.text_tags import OUTSIDE, split_tag
from ...models.text_words import cut_words, split_words
from ..options import ReadOptions
from ..records import TaggedRecord
from ..report import InputError, Report, quote
from ..source import Source
from ..tag_schemes import looks_like_tag, names_entities

logger = logging.getLogger(__name__)

# A line's number and its cells. No cells means a blank line.
Row = tuple[int, list[str]]

NO_LABELS = (
    "no labels found. Expected a word and a tag on each line, [text](Type) markup, JSON, a table with a header, "
    "or another format that --format lists."
)
_SUFFIXES = (".conll", ".iob", ".iob2", ".bio")
_SPACES = re.compile(" +")
_WRITABLE_WORD = re.compile(r'(?!-DOCSTART-|"")[^\s\ufeff\ud800-\udfff]+')
_FEWEST_UNPREFIXED_LINES = 8


def recognises(source: Source) -> bool:
    if source.suffix in _SUFFIXES:
        return True
    if not source.is_labelled:
        return _is_unmistakable(source)
    options = source.options
    if options.label_column or options.label_names or options.outside_tag or has_columns(source):
        return True
    # A faulty line or integer tags deserve their own messages.
    rows = _data_rows(source)
    is_numbered = all(len(cells) > 1 and cells[-1].isdecimal() for cells in rows)
    return is_numbered or (tagged_share(source, None) >= 0.3 and 2 * sum(len(cells) <= 4 for cells in rows) > len(rows))


def has_columns(source: Source) -> bool:
    """Whether most lines have the same number of cells, and some column of them is largely tags."""
    rows = _data_rows(source)
    regular = _regular_rows(rows)
    if 2 * len(regular) <= len(rows):
        return False
    for column in zip(*regular, strict=True):
        tags = [_unquoted(cell) for cell in column if looks_like_tag(_unquoted(cell), source.options)]
        # A line of prose may end in "e-mail.", but then not most of them, and none in an outside tag.
        is_evident = any(not split_tag(tag)[0] for tag in tags) or (len(tags) == len(column) and len(regular[0]) == 2)
        if len(tags) >= 0.3 * len(column) and is_evident:
            return True
    return False


def tagged_share(source: Source, separator: str | None) -> float:
    """Return the share of the first lines whose last cell looks like a tag."""
    rows = [line.split(separator) for line in source.sample]
    tagged = [cells for cells in rows if len(cells) > 1 and looks_like_tag(cells[-1].strip(), source.options)]
    return len(tagged) / max(len(rows), 1)


def _is_unmistakable(source: Source) -> bool:
    """Taking text to tag for CoNLL would keep only the first word of each line, so it needs far more evidence."""
    rows = _data_rows(source)
    if not rows or _regular_rows(rows) != rows:
        return False
    tags = [cells[-1] for cells in rows]
    if OUTSIDE not in tags or any(" " in cells[0] for cells in rows):
        return False
    has_tabs = all("\t" in line for line in source.sample if not line.startswith(("#", "-DOCSTART-")))
    # Between the word and the tag stand codes such as NNP, where prose would have words.
    if not has_tabs and any(
        cell.islower() or cell.istitle() for cells in rows for cell in cells[1:-1] if cell.isalpha()
    ):
        return False
    if all(tag == OUTSIDE or split_tag(tag)[0] for tag in tags) and (has_tabs or set(tags) != {OUTSIDE}):
        return len({cells[0] for cells in rows}) > 1
    return (
        len(rows) >= _FEWEST_UNPREFIXED_LINES
        and 2 * tags.count(OUTSIDE) > len(tags)
        and (has_tabs or _has_sentences(source))
    )


def _has_sentences(source: Source) -> bool:
    """Whether blank lines or full stops divide the lines into groups."""
    return len(source.sample) < len(source.head) < 2 * len(source.sample) - 1 or any(
        line.startswith(". ") for line in source.sample
    )


def _data_rows(source: Source) -> list[list[str]]:
    lines = [line for line in source.sample if not line.startswith(("#", "-DOCSTART-"))] or source.sample
    return [cells for _, cells in _with_whole_types([(0, _split(line)) for line in lines])]


def _regular_rows(rows: Sequence[list[str]]) -> list[list[str]]:
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    return [cells for cells in rows if widths and len(cells) == widths.most_common(1)[0][0]]


def read(source: Source) -> Iterator[TaggedRecord]:
    rows = _with_whole_types([(number, _split(line)) for number, line in source.numbered_lines()])
    last_cells = [cells[-1] for _, cells in rows if len(cells) > 1]
    if 2 * sum(cell != _unquoted(cell) for cell in last_cells) > len(last_cells):  # a spreadsheet quoted every cell
        rows = [(number, [_unquoted(cell) for cell in cells]) for number, cells in rows]
    if not source.is_labelled:
        source.report.warn(
            "it is read as CoNLL, so only its words are tagged. If it is plain text, pass --format text."
        )
    return read_columns(rows, source.options, source.report)


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def read_columns(
    rows: Sequence[Row], options: ReadOptions, report: Report, unit: str = "line"
) -> Iterator[TaggedRecord]:
    rows = [(number, [] if cells and cells[0].startswith("-DOCSTART-") else cells) for number, cells in rows]
    filled = [cells for _, cells in rows if cells]
    data = [cells for cells in filled if not cells[0].startswith("#")] or filled
    if not data:
        return
    widths = Counter(len(cells) for cells in data if len(cells) > 1)
    width = widths.most_common(1)[0][0] if widths else 2
    regular = [cells for cells in data if len(cells) == width]
    inner_column = None
    if options.label_column:
        tag_column = _column(options.label_column, width, report)
    else:
        tag_column, inner_column = _tag_columns(regular, options, report)
    if options.text_column:
        word_column = _column(options.text_column, width, report)
    else:
        word_column = _word_column(regular, tag_column)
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
        tags, inner_tags, numbers, faults = [], [], [], len(report.faults)
        for number, cells in group:
            if is_comment(cells) and (not words or len(" ".join(cells).split()) > 2):
                report.note("comment lines skipped")
            elif (cause := _row_fault(cells, width, word_column, tag_column)) is None:
                word = cells[word_column]
                words.append('"' if is_quoted and word == '""""' else word)
                tags.append(cells[tag_column])
                if inner_column is not None:
                    inner_tags.append(cells[inner_column])
                numbers.append(number)
            elif len(report.faults) == faults:
                report.fault(f"{unit} {number}", cause)
        if words and len(report.faults) == faults:
            yield TaggedRecord(f"{unit} {numbers[0]}", words, tags, numbers, inner_tags=inner_tags)


def _split(line: str) -> list[str]:
    if "\t" in line.strip(" \t"):
        return [cell for cell in (cell.strip(" ") for cell in line.split("\t")) if cell]
    return _SPACES.split(line.strip(" \t")) if line.strip() else []


def _with_whole_types(rows: list[Row]) -> list[Row]:
    """A type's name may hold spaces, as in "Ana B-First name". The lines that end in `O` show the true width."""
    widths = Counter(len(cells) for _, cells in rows if cells[-1:] == [OUTSIDE] and cells[0] != "-DOCSTART-")
    if not widths and any(OUTSIDE in cells[1:] for _, cells in rows if cells[:1] != ["-DOCSTART-"]):
        return rows  # the tags are not in the last column
    last = widths.most_common(1)[0][0] - 1 if widths else 1
    joined = []
    for number, cells in rows:
        has_more = len(cells) > last + 1 and last > 0 and split_tag(cells[last])[0]
        if has_more and not any(cell in (OUTSIDE, "_", "-") or split_tag(cell)[0] for cell in cells[last + 1 :]):
            cells = [*cells[:last], " ".join(cells[last:])]
        joined.append((number, cells))
    return joined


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


def _tag_columns(rows: Sequence[list[str]], options: ReadOptions, report: Report) -> tuple[int, int | None]:
    """Return the column of tags, and that of inner entities if there is one to read."""
    columns = [Counter(column) for column in zip(*rows, strict=True)]
    shares = [
        sum(count for value, count in column.items() if looks_like_tag(value, options)) / len(rows)
        for column in columns
    ]
    if not any(shares):
        last = columns[-1] if columns else None
        if last and (options.label_names or all(map(str.isdecimal, last)) or 2 * len(last) < len(columns[0])):
            return len(columns) - 1, None
        raise report.refuse(NO_LABELS)
    candidates = [index for index, share in enumerate(shares) if share >= 0.6 * max(shares)]
    informative = [index for index in candidates if names_entities(columns[index])]
    if len(informative) == 2 and _is_inner_level(rows, *informative):
        if options.nested != "outermost":
            return informative[0], informative[1]
        report.note("inner entities left out (--nested keep takes them)", f"column {informative[1] + 1}")
        return informative[0], None
    if len(informative) > 1 and len(columns) > 2:
        numbers = " and ".join(str(index + 1) for index in informative)
        raise report.refuse(f"columns {numbers} all hold tags. Choose one with --label-column.")
    return (informative or candidates)[-1], None


def _is_inner_level(rows: Sequence[list[str]], outer: int, inner: int) -> bool:
    """Whether the second column tags a few words, all inside the first one's entities, as GermEval's does."""
    nested = [cells[outer] != OUTSIDE for cells in rows if cells[inner] != OUTSIDE]
    outer_words = sum(cells[outer] != OUTSIDE for cells in rows)
    return outer > 0 and sum(nested) >= 0.95 * len(nested) and 2 * len(nested) < outer_words


def _word_column(rows: Sequence[list[str]], tag_column: int) -> int:
    """The first column that is neither the tags, nor a word's or a sentence's number."""
    others = [index for index in range(len(rows[0])) if index != tag_column] if rows else [0]
    for index in others:
        if not all(re.fullmatch(r"[\d.-]+", cells[index]) for cells in rows):
            return index
    return others[0]


def write(examples: Sequence[Example], scheme: str = "IOB2") -> Iterator[str]:
    """One word and its tag on each line. CoNLL cannot hold the text's spacing."""
    if any(example.labelled_types is not None for example in examples):
        logger.warning("CoNLL cannot say that a record is labelled for only some types. JSON Lines can.")
    if inner := sum(len(example.inner_entities) for example in examples):
        logger.warning("Inner entities, which CoNLL's one column of tags cannot hold: %d. JSON Lines can.", inner)
    if empty := sum(not example.words for example in examples):
        logger.warning("Records with no words, which CoNLL cannot hold: %d", empty)
    for example in map(_with_writable_words, examples):
        if name := next((entity.type for entity in example.entities if re.search("[\t\r\n]", entity.type)), None):
            raise InputError(f"{example.origin}: CoNLL cannot hold the type {quote(name)}. Use --rename OLD=NEW.")
        try:
            tags = example.tags(scheme)
        except ValueError as error:
            raise InputError(f"{example.origin}: {error}") from None
        for span in example.unlabelled:
            for index in range(*example.word_range(*span)):
                tags[index] = "-" if tags[index] == OUTSIDE else tags[index]
        if tags:
            yield "".join(f"{word}\t{tag}\n" for word, tag in zip(example.word_strings, tags, strict=True)) + "\n"


def _with_writable_words(example: Example) -> Example:
    """Cut words that would not survive on a line, and those with an entity's edge inside."""
    edges = {edge for entity in example.entities for edge in entity[:2]}
    words: list[tuple[int, int]] = []
    for start, end in example.words:
        word = example.text[start:end]
        pieces = [(0, len(word))] if _WRITABLE_WORD.fullmatch(word) else split_words(word)
        words += [(start + left, start + right) for left, right in pieces]
    return replace(example, words=cut_words(words, edges))
