"""Walk through a text whose entities may be nested, as brackets do."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..models.text_example import Entity


class Step(NamedTuple):
    """Some text, and then the start or the end of the entity with this index. The last step has neither."""

    text: str
    opens: int | None = None
    closes: int | None = None


def walk(text: str, entities: Sequence[Entity]) -> Iterator[Step]:
    """The entities are in order, each before those inside it."""
    done = 0
    waiting: list[int] = []
    for index in range(len(entities) + 1):
        start = entities[index].start if index < len(entities) else len(text)
        while waiting and entities[waiting[-1]].end <= start:
            end = entities[waiting[-1]].end
            yield Step(text[done:end], closes=waiting.pop())
            done = end
        yield Step(text[done:start], opens=index if index < len(entities) else None)
        waiting.append(index)
        done = start
