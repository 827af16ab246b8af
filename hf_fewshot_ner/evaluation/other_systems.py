"""Read what any system says of some texts, so that it can be scored as a tagger is."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import index

from ..models.forwarded import Forwarded
from ..models.text_example import Entity
from .mistakes import Found

# From a list of texts to a list of entities for each.
System = Callable[[list[str]], Iterable[Iterable[object]]]

_TYPE_FIELDS = ("entity_group", "label", "type")
_EXPECTED = (
    "It should take a list of texts and return a list of entities for each. An entity is (start, end, type), "
    "or a mapping with start, end, one of entity_group, label and type, and perhaps score."
)


def as_found(results: Iterable[Iterable[object]], texts: Sequence[str]) -> list[Found]:
    """Raise `TypeError` for results of another form, and `ValueError` for a span outside its text."""
    try:
        found: list[Found] = [dict(map(_scored_entity, entities)) for entities in results]
    except (TypeError, ValueError, KeyError) as error:
        raise TypeError(f"The system's results cannot be read ({error!r}). {_EXPECTED}") from None
    if len(found) != len(texts):
        raise TypeError(f"The system gave {len(found)} results for {len(texts)} texts. {_EXPECTED}")
    for number, (text, entities) in enumerate(zip(texts, found, strict=True)):
        for start, end, _ in entities:
            if not 0 <= start < end <= len(text):
                raise ValueError(f"The system's span {start}-{end} is empty, or outside text {number}.")
    return found


def _scored_entity(record: Forwarded) -> tuple[Entity, float | None]:
    score = None
    if isinstance(record, Mapping):
        type_field = next((field for field in _TYPE_FIELDS if field in record), _TYPE_FIELDS[0])
        score = record.get("score")
        record = record["start"], record["end"], record[type_field]
    start, end, name = record
    return Entity(index(start), index(end), str(name)), None if score is None else float(score)
