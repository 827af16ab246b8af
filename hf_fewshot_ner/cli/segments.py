"""Take a tagged record apart for display."""

from collections.abc import Iterator, Mapping
from typing import Any


def segments(record: Mapping[str, Any]) -> Iterator[tuple[str, Mapping[str, Any] | None]]:
    """Yield the text piece by piece, each with its entity or None."""
    text, done = record["text"], 0
    for entity in record["entities"]:
        yield text[done : entity["start"]], None
        yield entity["word"], entity
        done = entity["end"]
    yield text[done:], None


def caption(record: Mapping[str, Any]) -> str:
    """Say which document this is, where the record knows."""
    labels = {"source": "", "line": "line ", "id": "id "}
    return ", ".join(f"{label}{record[name]}" for name, label in labels.items() if name in record)
