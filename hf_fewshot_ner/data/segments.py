"""Take a tagged document apart for display, with its text made safe to show."""

import re
from collections.abc import Iterator, Mapping

from ..models.text_example import TaggedEntity, as_entity
from .corpus import Document
from .nesting import walk

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CAPTION_LABELS = {"source": "", "line": "line ", "id": "id "}


def printable(text: str) -> str:
    """Show control characters as escapes, so that a user's text cannot drive the terminal."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def segments(document: Document) -> Iterator[tuple[str, TaggedEntity | None, TaggedEntity | None]]:
    """Yield the printable text piece by piece, each with the entity that starts after it, and the one that ends."""
    entities = document["entities"]
    for text, *edges in walk(document["text"], list(map(as_entity, entities))):
        opens, closes = (None if index is None else entities[index] for index in edges)
        yield printable(text.replace("\r\n", "\n")), opens, closes


def caption(document: Mapping[str, object]) -> str:
    """Say which document this is, where it knows."""
    return printable(
        ", ".join(f"{label}{document[name]}" for name, label in _CAPTION_LABELS.items() if name in document)
    )
