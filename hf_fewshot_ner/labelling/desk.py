"""Where the page and the learner meet. Nothing here waits for a model. Imports no torch."""

import itertools
import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..data.report import InputError
from ..models.text_example import Entity, Example, entity_types
from ..models.text_types import TypeDefinition, type_definitions
from .answers import Answer, AnswerFile
from .notes import CurvePoint, Notes
from .passages import Passage, passage_id

# Of this many passages one is drawn at random, and only those are scored.
RANDOM_EVERY = 3


def is_for_scoring(key: str) -> bool:
    """These passages are never chosen for being hard, or those left to draw from would be the easy ones."""
    return int(key, 16) % RANDOM_EVERY == 0


class Conflict(Exception):
    """Another tab or program has changed what this request would replace."""


class Lesson(NamedTuple):
    """All that the learner needs, as it stood at one `version` of the desk."""

    version: int
    answers: list[Answer]
    definitions: dict[str, TypeDefinition]
    open_passages: dict[str, Passage]


@dataclass(frozen=True)
class Advice:
    """The learner's last result: passages' ids, the most useful first, and its guesses for those and others."""

    version: int
    ranked: list[str] = field(default_factory=list)
    guesses: Mapping[str, list[Entity]] = field(default_factory=dict)


class Offer(NamedTuple):
    """A passage to show. Its `entities` are its answer's, or else guesses."""

    id: str
    passage: Passage
    entities: list[Entity]
    revision: str | None
    is_random: bool


class Desk:
    """Hold `lock` for every use. It is also the condition that the learner waits on.

    Args:
        passages: In random order.
        given: The types from the command line. They join those of the labels and of earlier runs.
    """

    def __init__(self, file: AnswerFile, passages: dict[str, Passage], given: Mapping[str, TypeDefinition]) -> None:
        self.lock = threading.Condition()
        self.file = file
        self.passages = passages
        self.notes = Notes.beside(file.path)
        self.advice: Advice | None = None
        self.version = 0
        self._given = {self.notes.renamed.get(name, name): definition for name, definition in given.items()}
        labelled = entity_types(self.examples)
        if not file.answers:
            self.notes.curve = []
        if given:  # an earlier command's type that was never used may be a typo
            kept = {*self._given, *labelled}
            self.notes.types = {
                name: text for name, text in self.notes.types.items() if name in kept or text is not None
            }
        self._add_types(labelled, were_sought=True)
        self._add_types(self._given)
        if not self.notes.types:
            raise InputError("Name the types, as in --types Drug,Disease.")

    @property
    def examples(self) -> list[Example]:
        return [answer.example for answer in self.file.answers.values()]

    @property
    def definitions(self) -> dict[str, TypeDefinition]:
        definitions = {}
        for name, description in self.notes.types.items():
            given = self._given.get(name, TypeDefinition())
            definitions[name] = given if description is None else given._replace(description=description)
        return definitions

    def refresh(self) -> None:
        """Take in what an editor has changed in the file."""
        if self.file.refresh():
            self._add_types(entity_types(self.examples), were_sought=True)
            self._changed()

    def lesson(self) -> Lesson:
        return Lesson(self.version, list(self.file.answers.values()), self.definitions, self._open_passages())

    def next_offer(self) -> Offer | None:
        """Return None if no passage is left."""
        waiting = self._open_passages()
        wants_random = len(self.file.answers) % RANDOM_EVERY == RANDOM_EVERY - 1
        ranked = (key for key in self.advice.ranked if key in waiting) if self.advice else ()
        wanted = (key for key in itertools.chain(ranked, waiting) if is_for_scoring(key) == wants_random)
        key = next(itertools.chain(wanted, waiting), None)
        return None if key is None else self.offer(key)

    def offer(self, key: str) -> Offer:
        """Raise `KeyError` for an unknown id."""
        if answer := self.file.answers.get(key):
            passage = replace(self.passages.get(key, Passage(answer.example)), sentence=answer.example)
            return Offer(key, passage, list(answer.example.all_entities), answer.revision, answer.is_random)
        passage = self.passages[key]
        guesses = self.advice.guesses.get(key, []) if self.advice else []
        return Offer(
            key, passage, [each for each in guesses if each.type in self.notes.types], None, is_for_scoring(key)
        )

    def accept(self, key: str, entities: list[Entity], *, revision: str | None) -> Offer:
        """Write an answer. `revision` is that of the answer that the user saw, or None if there was none."""
        if unknown := {entity.type for entity in entities} - self.notes.types.keys():
            raise Conflict(f"There is no type {min(unknown)!r}. It may have been renamed in another tab.")
        example = replace(self.offer(key).passage.sentence, unlabelled=(), labelled_types=None).with_entities(entities)
        example.word_spans()
        old = self.file.answers.get(key)
        if old is None or old.example.all_entities != example.all_entities:
            self._require_revision(old, revision)
        self.file.put(key, old.changed_to(example) if old else Answer.of(example, is_random=is_for_scoring(key)))
        self._changed()
        return self.offer(key)

    def withdraw(self, key: str, revision: str | None) -> None:
        """Undo an answer or a skip."""
        if old := self.file.answers.get(key):
            self._require_revision(old, revision)
            self.passages.setdefault(passage_id(old.example.text), Passage(old.example.with_entities(())))
            self.file.put(key, None)
        if key in self.notes.skipped:
            self.notes.skipped.remove(key)
            self.save_notes()
        self._changed()

    def skip(self, key: str) -> None:
        if key in self._open_passages():
            self.notes.skipped.append(key)
            self.save_notes()
            self._changed()

    def set_type(self, old_name: str | None, name: str, description: str) -> None:
        """Add a type, or with `old_name` rename or describe one."""
        ((name, definition),) = type_definitions({name: description}).items()
        if old_name is not None and old_name not in self.notes.types:
            raise Conflict(f"There is no type {old_name!r}. It may have been renamed in another tab.")
        if name.casefold() in (other.casefold() for other in self.notes.types if other != old_name):
            raise ValueError(f"There is a type {name!r} already.")
        if old_name is None:
            self._add_types([name])
        elif name != old_name:
            self._rename(old_name, name)
        if old_name is None or definition.description != self.definitions[name].description:
            self.notes.types[name] = definition.description
        self.save_notes()
        self._changed()

    def add_to_curve(self, point: CurvePoint) -> None:
        self.notes.curve = [old for old in self.notes.curve if old["answers"] < point["answers"]] + [point]
        self.save_notes()

    def save_notes(self) -> None:
        self.notes.save_beside(self.file.path)

    def count_open(self) -> int:
        return len(self._open_passages())

    def _open_passages(self) -> dict[str, Passage]:
        closed = {*self.file.answers, *self.notes.skipped}
        return {key: passage for key, passage in self.passages.items() if key not in closed}

    def _changed(self) -> None:
        self.version += 1
        self.lock.notify_all()

    def _require_revision(self, old: Answer | None, revision: str | None) -> None:
        if old is not None and old.revision != revision:
            raise Conflict("This passage has been answered differently in another tab. That answer is shown now.")

    def _add_types(self, names: Iterable[str], *, were_sought: bool = False) -> None:
        """Earlier answers are marked, so that they do not teach that a new type is absent from them."""
        new = [name for name in names if name not in self.notes.types]
        if not new:
            return
        type_definitions([*self.notes.types, *new])  # which has the limit on their number
        spellings = {name.casefold(): name for name in self.notes.types}
        for name in () if were_sought else new:
            if spellings.setdefault(name.casefold(), name) != name:
                raise InputError(f"The types {name!r} and {spellings[name.casefold()]!r} differ only by case.")
        if not were_sought:
            earlier = frozenset(self.notes.types)
            self.file.change_all(
                lambda each: each if each.labelled_types is not None else replace(each, labelled_types=earlier)
            )
        self.notes.types |= dict.fromkeys(new)
        self.save_notes()

    def _rename(self, old_name: str, name: str) -> None:
        def new(other: str) -> str:
            return name if other == old_name else other

        def renamed(example: Example) -> Example:
            sought = example.labelled_types and frozenset(map(new, example.labelled_types))
            entities = [entity._replace(type=new(entity.type)) for entity in example.all_entities]
            return replace(example, labelled_types=sought).with_entities(entities)

        self.file.change_all(renamed)
        self.notes.types = {new(other): description for other, description in self.notes.types.items()}
        self.notes.renamed = {first: new(last) for first, last in self.notes.renamed.items()} | {old_name: name}
        self._given = {new(other): definition for other, definition in self._given.items()}
