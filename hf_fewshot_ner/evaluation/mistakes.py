"""Sort a tagger's mistakes by kind, show each in its context, and count them by type."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NotRequired, TypedDict

from ..models.text_example import Entity, EntityRecord, Example

MISTAKE_KINDS = ("missed", "spurious", "wrong_boundary", "wrong_type")
_CONTEXT_CHARACTERS = 50
_MAIN_FAULTS = {
    "missed": "misses",
    "spurious": "spurious spans",
    "wrong_boundary": "boundaries",
    "wrong_type": "confusions",
}

# What a system found in one text, each with its score if it has one.
Found = Mapping[Entity, float | None]


class Predicted(EntityRecord):
    score: NotRequired[float]


class Mistake(TypedDict):
    """`context` is the text around it, which starts at the offset `context_start`."""

    gold: EntityRecord | None
    predicted: Predicted | None
    origin: str
    context: str
    context_start: int


Mistakes = Mapping[str, Sequence[Mistake]]


class Confusion(TypedDict):
    """How often a span of one type was tagged as another, with the right boundaries."""

    gold: str
    predicted: str
    count: int


def find_mistakes(example: Example, found: Found) -> Iterator[tuple[str, Mistake]]:
    """Yield each mistake with its kind. A span whose boundary and type are both wrong counts as a wrong boundary."""
    gold = set(example.all_entities)
    unfound = [entity for entity in example.all_entities if entity not in found]
    wrong = [entity for entity in found if entity not in gold]
    wrong_near, unfound_near = _overlap_finder(wrong), _overlap_finder(unfound)
    for wanted in unfound:
        rivals = wrong_near(wanted)
        if not rivals:
            yield "missed", _in_context(example, wanted, None, found)
        for rival in rivals:
            kind = "wrong_type" if rival[:2] == wanted[:2] else "wrong_boundary"
            yield kind, _in_context(example, wanted, rival, found)
    for entity in wrong:
        if not unfound_near(entity):
            yield "spurious", _in_context(example, None, entity, found)


def confusions(mistakes: Mistakes) -> list[Confusion]:
    """Return the pairs of types, the most often confused first."""
    pairs: Counter[tuple[str, str]] = Counter()
    for case in mistakes["wrong_type"]:
        assert case["gold"] and case["predicted"]
        pairs[case["gold"]["entity_group"], case["predicted"]["entity_group"]] += 1
    return [Confusion(gold=gold, predicted=predicted, count=count) for (gold, predicted), count in pairs.most_common()]


def errors_by_type(mistakes: Mistakes, types: Iterable[str]) -> dict[str, dict[str, int]]:
    """Count each type's mistakes by kind. A mistake between two types counts for both."""
    counts = {name: dict.fromkeys(MISTAKE_KINDS, 0) for name in types}
    for kind, cases in mistakes.items():
        for case in cases:
            for name in {entity["entity_group"] for entity in (case["gold"], case["predicted"]) if entity}:
                counts[name][kind] += 1
    return counts


def main_fault(errors: Mapping[str, int]) -> str:
    """Name the kind that most of a type's mistakes are of."""
    return _MAIN_FAULTS[max(errors, key=errors.__getitem__)] if any(errors.values()) else ""


def _overlap_finder(entities: Iterable[Entity]) -> Callable[[Entity], list[Entity]]:
    ordered = sorted(entities)
    longest = max((entity.end - entity.start for entity in ordered), default=0)

    def overlapping(entity: Entity) -> list[Entity]:
        first = bisect_left(ordered, entity.start - longest, key=lambda other: other.start)
        last = bisect_left(ordered, entity.end, key=lambda other: other.start)
        return [other for other in ordered[first:last] if other.end > entity.start]

    return overlapping


def _in_context(example: Example, wanted: Entity | None, tagged: Entity | None, found: Found) -> Mistake:
    spans = [entity for entity in (wanted, tagged) if entity]
    start = max(min(span.start for span in spans) - _CONTEXT_CHARACTERS, 0)
    end = max(span.end for span in spans) + _CONTEXT_CHARACTERS
    predicted = None
    if tagged:
        predicted = Predicted(**tagged.to_dict(example.text))
        if (score := found[tagged]) is not None:
            predicted["score"] = score
    return {
        "gold": wanted.to_dict(example.text) if wanted else None,
        "predicted": predicted,
        "origin": example.origin,
        "context": example.text[start:end],
        "context_start": start,
    }
