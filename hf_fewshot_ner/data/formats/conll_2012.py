"""CoNLL-2012, as OntoNotes has it: the words in column 4, and the entities as brackets in column 11."""

import re
from collections.abc import Iterator

from ...models.text_example import joined_offsets
from ..records import RawSpan, SpanRecord
from ..report import BadRecord, quote
from ..source import Source

_WORD_COLUMN = 3
_ENTITY_COLUMN = 10
_BRACKETS = re.compile(r"((?:\([^()*]+)*)\*?(\)*)")


def recognises(source: Source) -> bool:
    rows = [line.split() for line in source.sample if not line.startswith("#")]
    if not rows or not all(len(cells) > _ENTITY_COLUMN and cells[2].isdecimal() for cells in rows[:20]):
        return False
    return all(_BRACKETS.fullmatch(cells[_ENTITY_COLUMN]) for cells in rows[:20])


def read(source: Source) -> Iterator[SpanRecord]:
    for block in source.blocks():
        lines = [(number, line) for number, line in block if not line.startswith("#")]
        if lines:
            place = f"line {lines[0][0]}"
            try:
                yield _sentence(place, [line.split() for _, line in lines])
            except BadRecord as error:
                source.report.fault(place, error)


def _sentence(place: str, rows: list[list[str]]) -> SpanRecord:
    if any(len(cells) <= _ENTITY_COLUMN for cells in rows):
        raise BadRecord(f"a line of this sentence has fewer than {_ENTITY_COLUMN + 1} columns.")
    words = [cells[_WORD_COLUMN] for cells in rows]
    offsets = joined_offsets(words)
    spans = []
    open_spans: list[tuple[int, str]] = []
    for (start, end), cells in zip(offsets, rows, strict=True):
        match = _BRACKETS.fullmatch(cells[_ENTITY_COLUMN])
        if match is None:
            raise BadRecord(f"{quote(cells[_ENTITY_COLUMN])} is not like (PERSON*, * or *).")
        open_spans += [(start, name) for name in match[1].split("(")[1:]]
        for _ in match[2]:
            if not open_spans:
                raise BadRecord(f"the bracket at {quote(cells[_WORD_COLUMN])} closes no entity.")
            first, name = open_spans.pop()
            spans.append(RawSpan(first, end, name))
    if open_spans:
        raise BadRecord(f"an entity of type {quote(open_spans[0][1])} is not closed.")
    return SpanRecord(place, " ".join(words), spans, offsets)
