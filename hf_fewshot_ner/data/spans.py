"""Check a record's spans against its text, and fit them to its words."""

import functools
import itertools
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ..models.example import Entity, Example
from ..models.words import Offsets, cut_words, split_words
from .options import ReadOptions
from .records import RawSpan, SpanRecord
from .report import BadRecord, Report, quote
from .textfile import MAX_RECORD_CHARACTERS


def to_example(record: SpanRecord, options: ReadOptions, report: Report) -> Example:
    if len(record.text) > MAX_RECORD_CHARACTERS:
        raise BadRecord(f"the text is longer than the limit of {MAX_RECORD_CHARACTERS:,} characters.")
    words = split_words(record.text) if record.words is None else record.words
    types = record.labelled_types and frozenset(options.rename_types.get(name, name) for name in record.labelled_types)
    example = Example(record.text, words, (), record.unlabelled, types, report.at(record.place))
    entities = []
    for span in _with_right_offsets(record, words, report):
        entity = _trimmed(span, example, record.place, report)
        if span.is_predicted:
            report.note("spans that still carry a model's score, and may be unreviewed", record.place)
        if entity.type in options.drop_types or (
            options.keep_types is not None and entity.type not in options.keep_types
        ):
            report.note(f"mentions of {quote(entity.type)} dropped as asked")
        else:
            entities.append(entity._replace(type=options.rename_types.get(entity.type, entity.type)))
    entities = _without_overlaps(entities, record, options.nested, report)
    return _fitted_to_words(example, entities, options.mid_word, record.place, report)


def _with_right_offsets(record: SpanRecord, words: Sequence[Offsets], report: Report) -> list[RawSpan]:
    """Return the spans in code points. The quoted texts show how the file counts; without them, the words' edges do."""
    text, is_quoted = record.text, any(span.quote is not None for span in record.spans)
    if not is_quoted and (record.words is not None or (text.isascii() and "\n" not in text)):
        return record.spans
    starts, ends = ({word[side] for word in words} for side in (0, 1))

    def fits(span: RawSpan) -> bool:
        return _matches(span, text) if is_quoted else span.start in starts and span.end in ends

    if all(map(fits, record.spans)):
        return record.spans
    for habit, convert in _counting_habits(text):
        spans = [span._replace(start=convert(span.start), end=convert(span.end)) for span in record.spans]
        if all(map(fits, spans)):
            report.note(f"records whose offsets {habit}, mended", record.place)
            return spans
    if not is_quoted:
        return record.spans
    start, end, name, quoted, _ = next(span for span in record.spans if not _matches(span, text))
    raise BadRecord(
        f"the span {start}-{end} {quote(name)} should be {quote(quoted)}, "
        f"but the text has {quote(text[start:end])} there."
    )


def _matches(span: RawSpan, text: str) -> bool:
    def plain(string: str) -> str:
        # Tools write a line break inside a span as a space, or escape it.
        return "".join(unicodedata.normalize("NFC", string).replace("\\n", "").split())

    return span.quote is None or (
        span.start >= 0 and span.end <= len(text) and plain(span.quote) == plain(text[span.start : span.end])
    )


def _counting_habits(text: str) -> Iterator[tuple[str, Callable[[int], int]]]:
    units: dict[str, Callable[[str], int]] = {
        "": lambda character: 1,
        "count UTF-16 units": lambda character: 1 + (character > "\uffff"),
        "count a letter and its accent as one": lambda character: not unicodedata.combining(character),
        "count bytes": lambda character: len(character.encode("utf-8", "replace")),
    }
    line_ends = {
        "": {},
        "count CRLF as one character": {match.start() + 1: -1 for match in re.finditer("\r\n", text)},
        "count line ends as CRLF": {match.start(): 1 for match in re.finditer("(?<!\r)\n", text)},
    }
    for (unit, width), (line_end, extra) in itertools.product(units.items(), line_ends.items()):
        if (unit or line_end) and (extra or not line_end):
            widths = (width(character) + extra.get(index, 0) for index, character in enumerate(text))
            edges = [0, *itertools.accumulate(widths)]
            yield " and ".join(filter(None, [unit, line_end])), functools.partial(_code_point, edges)


def _code_point(edges: list[int], offset: int) -> int:
    """Of several positions with this offset take the last, so that an accent stays with its letter."""
    return bisect_right(edges, offset) - 1 if 0 <= offset <= edges[-1] else -1


def _trimmed(span: RawSpan, example: Example, place: str, report: Report) -> Entity:
    start, end, name = span.start, span.end, unicodedata.normalize("NFC", span.type.strip())
    described = f"the span {start}-{end} {quote(name)}"
    if not name:
        raise BadRecord(f"the span {start}-{end} has no type.")
    if start < 0:
        raise BadRecord(f"{described} starts at a negative offset.")
    if end > len(example.text):
        raise BadRecord(
            f"{described} ends past the text ({len(example.text)} characters). Check that offsets count characters, "
            "not bytes."
        )
    if start >= end:
        raise BadRecord(f"{described} does not end after its start. The end offset is exclusive.")
    first, last = example.word_range(start, end)
    if first >= last or not split_words(example.text[start:end]):
        raise BadRecord(f"{described} holds only white space or invisible characters.")
    entity = Entity(max(start, example.words[first][0]), min(end, example.words[last - 1][1]), name)
    if entity[:2] != (start, end):
        report.note("spans trimmed of white space", place)
    return entity


def _without_overlaps(entities: list[Entity], record: SpanRecord, nested: str, report: Report) -> list[Entity]:
    """Take spans longest first (shortest first for `innermost`), and leave out any that touches one already taken."""
    if all(left.end <= right.start for left, right in itertools.pairwise(entities)):
        return entities
    sign = 1 if nested == "innermost" else -1
    kept: list[Entity] = []
    for entity in sorted(entities, key=lambda entity: (sign * (entity.end - entity.start), entity.start)):
        index = bisect_left(kept, entity.end, key=lambda other: other.start)
        if not index or (rival := kept[index - 1]).end <= entity.start:
            kept.insert(index, entity)
            continue
        if rival[:2] == entity[:2]:
            what = "doubled spans merged" if rival == entity else "spans with a second type, of which the first is kept"
        elif (rival.start - entity.start) * (rival.end - entity.end) <= 0:
            what = f"nested spans left out for the {nested}"
        else:
            what = f"overlapping spans left out for the {'shorter' if sign > 0 else 'longer'} one"
        report.note(what, f"{record.place}: {quote(record.text[entity.start : entity.end])} as {quote(entity.type)}")
    return kept


def _fitted_to_words(example: Example, entities: list[Entity], rule: str, place: str, report: Report) -> Example:
    cuts: set[int] = set()
    fitted = []
    for index, entity in enumerate(entities):
        first, last = example.word_range(entity.start, entity.end)
        snapped = entity._replace(start=example.words[first][0], end=example.words[last - 1][1])
        if snapped != entity:
            text = example.text
            before, after = text[snapped.start : entity.start], text[entity.end : snapped.end]
            marked = f"{before}[{text[entity.start : entity.end]}]{after}"
            neighbours = entities[max(index - 1, 0) : index] + entities[index + 1 : index + 2]
            # Two entities in one word were put there on purpose, and snapping would lose one.
            shares_word = any(other.start < snapped.end and snapped.start < other.end for other in neighbours)
            if rule == "keep":
                what = "spans that end inside a word, where no tagger can match them"
            elif rule == "split" or shares_word:
                what = "words split at a span's edge"
                cuts |= {entity.start, entity.end}
            else:
                what, entity = "spans snapped to whole words (--mid-word split cuts the word instead)", snapped
            report.note(what, f"{place}: {quote(marked)}")
        fitted.append(entity)
    words = cut_words(example.words, cuts) if cuts else example.words
    return replace(example, words=words, entities=tuple(fitted))
