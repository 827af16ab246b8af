"""The file of labels. Every change is on disk before it is in memory. Imports no torch."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..data.json_text import json_line, to_json
from ..data.report import InputError, Report
from ..data.textfile import read_text
from ..models.checkpoint_atomic import atomic_file
from ..models.text_example import Example, as_example
from .passages import passage_id

_OWN_FIELDS = ("text", "entities", "unlabelled", "labelled_types")
_RANDOM_FIELD = "drawn_at_random"


@dataclass(frozen=True)
class Answer:
    """One line of the file. `fields` is all of it, with whatever other tools wrote."""

    example: Example
    fields: Mapping[str, object]
    line: str

    @classmethod
    def of(cls, example: Example, *, is_random: bool = False) -> "Answer":
        return cls(example, {_RANDOM_FIELD: True} if is_random else {}, "").changed_to(example)

    @property
    def is_random(self) -> bool:
        """Whether its passage was drawn at random, and not chosen for being hard."""
        return self.fields.get(_RANDOM_FIELD) is True

    @property
    def revision(self) -> str:
        """Changes whenever the entities do."""
        return hashlib.sha256(to_json(self.example.all_entities).encode()).hexdigest()[:12]

    def changed_to(self, example: Example) -> "Answer":
        others = {name: value for name, value in self.fields.items() if name not in _OWN_FIELDS}
        fields = {**example.to_dict(), **others}
        return Answer(example, fields, json_line(fields))


class AnswerFile:
    """JSON Lines, as `adapt` and `fit` read them. Lines that are not changed stay as they were written."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.answers: dict[str, Answer] = {}
        self._seen: tuple[int, int] | None = None
        self.refresh()

    def refresh(self) -> bool:
        """Read the file again if something else has changed it, and return whether that is so."""
        stamp = self._stamp()
        # If it is gone, the answers in memory are all that is left.
        if stamp is None or stamp == self._seen:
            return False
        self.answers = self._read()
        self._seen = stamp
        return True

    def put(self, key: str, answer: Answer | None) -> None:
        """Add, replace or, with None, remove an answer."""
        answers = dict(self.answers)
        if answer is None:
            answers.pop(key, None)
        else:
            answers[key] = answer
        self._write(answers)

    def change_all(self, change: Callable[[Example], Example]) -> None:
        answers = {}
        for key, answer in self.answers.items():
            example = change(answer.example)
            answers[key] = answer if example == answer.example else answer.changed_to(example)
        if answers != self.answers:
            self._write(answers)

    def _write(self, answers: dict[str, Answer]) -> None:
        with atomic_file(self.path) as file:
            file.writelines(answer.line for answer in answers.values())
        self.answers = answers
        self._seen = self._stamp()

    def _stamp(self) -> tuple[int, int] | None:
        return (self.path.stat().st_mtime_ns, self.path.stat().st_size) if self.path.exists() else None

    def _read(self) -> dict[str, Answer]:
        report = Report(str(self.path))
        answers: dict[str, Answer] = {}
        for number, line in enumerate(read_text(self.path, None, report).split("\n"), start=1):
            if line.strip():
                answer = _parsed(line, f"{self.path}, line {number}")
                key = passage_id(answer.example.text)
                answers[f"{key}-{number}" if key in answers else key] = answer
        return answers


def _parsed(line: str, place: str) -> Answer:
    try:
        fields = json.loads(line)
        if "text" not in fields:
            raise ValueError("it has no text")
        example = as_example(fields)
        example.word_spans()
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError(
            f"{place}: this is not a record as `label` writes them ({error}). "
            "To go on from labels in another form, `hf-fewshot-ner convert` them to JSON Lines first."
        ) from None
    if any(isinstance(entity, dict) and "score" in entity for entity in fields["entities"]):
        raise InputError(
            f"{place}: its entities have scores, so they are a tagger's guesses and not labels. Name another --output. "
            "If you have checked them, `hf-fewshot-ner convert` removes the scores."
        )
    return Answer(example, fields, line.rstrip("\r") + "\n")
