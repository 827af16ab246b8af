"""Sort a tagger's mistakes by kind, and show each in its context."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import TypedDict

from ..models.text_example import Entity, EntityRecord, Example

MISTAKE_KINDS = ("missed", "spurious", "wrong_boundary", "wrong_type")
_CONTEXT_CHARACTERS = 50


class Mistake(TypedDict):
    """`context` is the text around it, which starts at the offset `context_start`."""

    gold: EntityRecord | None
    predicted: EntityRecord | None
    origin: str
    context: str
    context_start: int


def find_mistakes(example: Example, predicted: Sequence[Entity]) -> Iterator[tuple[str, Mistake]]:
    """Yield each mistake with its kind. A span whose boundary and type are both wrong counts as a wrong boundary."""
    for wanted in example.entities:
        rivals = _overlapping(wanted, predicted)
        if not rivals:
            yield "missed", _in_context(example, wanted, None)
        for found in rivals:
            if found[:2] != wanted[:2]:
                yield "wrong_boundary", _in_context(example, wanted, found)
            elif found.type != wanted.type:
                yield "wrong_type", _in_context(example, wanted, found)
    for found in predicted:
        if not _overlapping(found, example.entities):
            yield "spurious", _in_context(example, None, found)


def _overlapping(entity: Entity, others: Sequence[Entity]) -> Sequence[Entity]:
    first = bisect_right(others, entity.start, key=lambda other: other.end)
    last = bisect_left(others, entity.end, key=lambda other: other.start)
    return others[first:last]


def _in_context(example: Example, wanted: Entity | None, found: Entity | None) -> Mistake:
    spans = [entity for entity in (wanted, found) if entity]
    start = max(min(span.start for span in spans) - _CONTEXT_CHARACTERS, 0)
    end = max(span.end for span in spans) + _CONTEXT_CHARACTERS
    return {
        "gold": wanted.to_dict(example.text) if wanted else None,
        "predicted": found.to_dict(example.text) if found else None,
        "origin": example.origin,
        "context": example.text[start:end],
        "context_start": start,
    }
