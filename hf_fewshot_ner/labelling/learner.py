"""Adapt again after each answer, choose the next passages, and estimate F1. The page never waits for this."""

import itertools
from collections.abc import Callable, Sequence
from pathlib import Path

from scipy.stats import binomtest

from ..evaluation.scoring import score_predictions
from ..models.checkpoint_files import check_output
from ..models.pipeline_ner import NerPipeline
from ..models.text_example import Entity, Example, TaggedEntity, as_entity, count_mentions
from ..models.text_task import Task
from ..workflows.suggesting import most_useful
from .desk import Advice, Desk, Lesson, is_for_scoring
from .notes import CurvePoint

# The passages that are encoded and chosen among. They start few, so that the first is quick, and grow while idle.
_FIRST_CANDIDATES = 24
_GROWTH = 1.5
_MOST_NEW_CANDIDATES = 64
_MOST_CANDIDATE_WORDS = 12_000
_RANKED = 10
_FOLDS = 3
_FEWEST_SCORED_MENTIONS = 3
# A point of the curve takes an adaptation for each fold.
_LEAST_ANSWERS_PER_POINT = 3
_LEAST_GROWTH_PER_POINT = 1.1


class Learner:
    """Every sentence's features are kept, so nothing is encoded twice."""

    def __init__(self, desk: Desk, base: NerPipeline) -> None:
        self._desk = desk
        self._base = base.derive(remembers=True)
        self._tagger = self._base
        self._version: int | None = None
        self._num_candidates = _FIRST_CANDIDATES
        self._can_grow = True
        self._last_point = max((point["answers"] for point in desk.notes.curve), default=0)
        if not base.model.head.can_adapt:
            raise ValueError("This tagger's head has fixed types, so it cannot learn as you label. Use a starter.")

    def run(self, is_done: Callable[[], bool]) -> None:
        while not is_done():
            if not self.step():
                with self._desk.lock:
                    self._desk.lock.wait_for(lambda: self._desk.version != self._version, timeout=0.2)

    def step(self) -> bool:
        """Do the most urgent piece of work, and return whether there was any."""
        with self._desk.lock:
            is_current = self._desk.version == self._version
            if is_current and not self._can_grow and not self._is_point_due():
                return False
            lesson = self._desk.lesson()
            is_point_due = self._is_point_due()
        if not is_current:
            self._tagger = self._adapted(lesson, [answer.example for answer in lesson.answers])
            self._version = lesson.version
        if not is_current or not is_point_due:
            self._advise(lesson)
        if is_point_due:
            self._estimate(lesson)
        return True

    def tag(self, text: str) -> list[TaggedEntity]:
        tagger = self._tagger
        return tagger.derive(remembers=False)(text) if tagger.entity_types else []

    def save(self, folder: Path) -> None:
        """Save a tagger that has learned from every answer."""
        with self._desk.lock:
            lesson = self._desk.lesson()
            is_ours = self._desk.notes.saved_to == str(folder.resolve())
        check_output(folder, is_folder=True, overwrite=is_ours, flag="another --save-to")
        tagger = self._adapted(lesson, [answer.example for answer in lesson.answers])
        if not tagger.entity_types:
            raise ValueError("There is no tagger yet. Label a mention first.")
        tagger.save_pretrained(folder)
        with self._desk.lock:
            self._desk.notes.saved_to = str(folder.resolve())
            self._desk.save_notes()

    def _adapted(self, lesson: Lesson, examples: Sequence[Example]) -> NerPipeline:
        """Return the base itself while no type can be learned yet."""
        task = Task(list(examples), lesson.definitions, {})
        types = task.types_for(examples, reads_names=self._base.model.head.reads_names)
        return self._base.adapt(examples, types=types) if types else self._base

    def _advise(self, lesson: Lesson) -> None:
        candidates = {}
        words = 0
        for key, passage in itertools.islice(lesson.open_passages.items(), self._num_candidates):
            if words < _MOST_CANDIDATE_WORDS:
                candidates[key] = passage.sentence
                words += len(passage.sentence.words)
        self._can_grow = len(candidates) == self._num_candidates < len(lesson.open_passages)
        if self._can_grow:
            self._num_candidates = min(round(_GROWTH * len(candidates)), len(candidates) + _MOST_NEW_CANDIDATES)
        keys = [key for key in candidates if not is_for_scoring(key)]
        places = most_useful(self._tagger, [candidates[key] for key in keys], _RANKED, 0, is_quiet=True) if keys else []
        advice = Advice(lesson.version, [keys[index] for index in places], self._guesses(candidates))
        with self._desk.lock:
            self._desk.advice = advice

    def _guesses(self, candidates: dict[str, Example]) -> dict[str, list[Entity]]:
        if not self._tagger.entity_types:
            return {}
        found = self._tagger([sentence.text for sentence in candidates.values()])
        return {key: list(map(as_entity, entities)) for key, entities in zip(candidates, found, strict=True)}

    def _is_point_due(self) -> bool:
        count = len(self._desk.file.answers)
        last = self._last_point
        return count >= max(last + _LEAST_ANSWERS_PER_POINT, last * _LEAST_GROWTH_PER_POINT)

    def _estimate(self, lesson: Lesson) -> None:
        """Cross-validate on the passages that were drawn at random. The hard ones would give too low a figure."""
        self._last_point = len(lesson.answers)
        drawn = [answer.example for answer in lesson.answers if answer.is_random]
        chosen = [answer.example for answer in lesson.answers if not answer.is_random]
        if len(drawn) < _FOLDS or count_mentions(drawn).total() < _FEWEST_SCORED_MENTIONS:
            return
        held_out: list[Example] = []
        predictions: list[list[TaggedEntity]] = []
        for fold in range(_FOLDS):
            others = [example for index, example in enumerate(drawn) if index % _FOLDS != fold]
            tagger = self._adapted(lesson, chosen + others)
            if not tagger.entity_types:
                return
            held_out += drawn[fold::_FOLDS]
            predictions += tagger([example.text for example in drawn[fold::_FOLDS]])
        scores = score_predictions(held_out, predictions)
        interval = _widened(scores["f1"], scores["f1_interval"], scores["support"])
        point = CurvePoint(
            answers=len(lesson.answers), mentions=scores["support"], f1=scores["f1"], f1_interval=interval
        )
        with self._desk.lock:
            self._desk.add_to_curve(point)


def _widened(f1: float, interval: Sequence[float], mentions: int) -> list[float]:
    """Resampling a few answers that are all right would claim certainty, so Wilson's interval is the least."""
    wilson = binomtest(round(f1 * mentions), mentions).proportion_ci(method="wilson")
    return [min(interval[0], float(wilson.low)), max(interval[1], float(wilson.high))]
