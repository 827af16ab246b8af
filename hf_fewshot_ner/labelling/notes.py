"""What the page remembers beside the labels, in a hidden file next to them. Imports no torch."""

import dataclasses
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict

from ..data.json_text import to_json
from ..data.report import InputError
from ..models.checkpoint_atomic import atomic_file


class CurvePoint(TypedDict):
    """The estimated F1 after this many answers, from this many mentions in those that were drawn at random."""

    answers: int
    mentions: int
    f1: float
    f1_interval: list[float]


@dataclass
class Notes:
    """Each field may be empty.

    Attributes:
        types: In the order of their keys, each with its description from the page, or None if it has none there.
        renamed: For each name that a type has had, the one that it has now.
        skipped: The ids of passages.
        saved_to: The folder that the page has saved a tagger in, and may save in again.
    """

    types: dict[str, str | None] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    curve: list[CurvePoint] = field(default_factory=list)
    saved_to: str = ""

    @classmethod
    def beside(cls, labels: Path) -> "Notes":
        path = _path(labels)
        try:
            return cls(**json.loads(path.read_text("utf-8"))) if path.exists() else cls()
        except (ValueError, TypeError) as error:
            raise InputError(f"{path}: this file is damaged ({error}). Delete it: it holds no label.") from None

    def save_beside(self, labels: Path) -> None:
        with atomic_file(_path(labels)) as file:
            file.write(to_json(dataclasses.asdict(self)))


def _path(labels: Path) -> Path:
    return labels.with_name(f".{labels.name}.notes.json")
