"""Label a pool, learn from those labels, and go on for as long as that helps (RDANER, Algorithm 1)."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from ..models.text_example import Example, count_mentions

logger = logging.getLogger(__name__)

# A tagger, or whatever a learner knows one by.
Tagger = TypeVar("Tagger")


class Learner(Protocol[Tagger]):
    """The steps of a round. RDANER trains a whole model in each, and `fit` only a context."""

    def label(self, teacher: Tagger, number: int, threshold: float) -> list[Example]:
        """Return the pool as the teacher labels it."""

    def learn(self, weak: list[Example], number: int, threshold: float) -> Tagger:
        """Return a new tagger from the gold labels and these. It does not start from the teacher."""

    def score(self, tagger: Tagger) -> float | None:
        """Return the F1 on dev data, if there is any."""


@dataclass(frozen=True)
class Round(Generic[Tagger]):
    """Round 0 has no weak labels."""

    number: int
    tagger: Tagger
    score: float | None
    threshold: float | None = None
    weak: list[Example] = field(default_factory=list)


@dataclass
class History(Generic[Tagger]):
    """Every round, and round 1 at each threshold that was tried."""

    rounds: list[Round[Tagger]]
    sweep: list[Round[Tagger]] = field(default_factory=list)

    @property
    def best(self) -> Round[Tagger]:
        return _best(self.rounds)


def self_train(
    learner: Learner[Tagger], first: Tagger, *, thresholds: Sequence[float], max_rounds: int, patience: int = 1
) -> History[Tagger]:
    """Run the rounds from the `first` tagger. Round 1 tries each threshold, and the later ones keep the best."""
    history = History([Round(0, first, learner.score(first))])
    thresholds = sorted(set(thresholds))
    for number in range(1, max_rounds + 1):
        tried = [_round(learner, history.rounds[-1].tagger, number, threshold) for threshold in thresholds]
        trained = [each for each in tried if each]
        if not trained:
            break
        chosen = _best(trained)
        history.rounds.append(chosen)
        history.sweep = history.sweep or trained
        thresholds = [chosen.threshold or 0.0]
        if number - history.best.number >= patience:
            break
    return history


def _round(learner: Learner[Tagger], teacher: Tagger, number: int, threshold: float) -> Round[Tagger] | None:
    weak = learner.label(teacher, number, threshold)
    if not count_mentions(weak):
        logger.warning("Round %d found no entity with a confidence of %g, so it is not trained.", number, threshold)
        return None
    student = learner.learn(weak, number, threshold)
    return Round(number, student, learner.score(student), threshold, weak)


def _best(rounds: Sequence[Round[Tagger]]) -> Round[Tagger]:
    """Of equals, the earliest. With no scores, the last."""
    if rounds[-1].score is None:
        return rounds[-1]
    return max(rounds, key=lambda each: each.score or 0.0)
