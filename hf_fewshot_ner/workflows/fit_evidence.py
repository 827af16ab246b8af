"""How `fit` validates a stage: by held-out labels, and as far as those are few, by what the stage usually gains."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..evaluation.calibration import fit_calibration
from ..evaluation.counts import bootstrap_interval, f1, pooled_gain
from ..evaluation.cross_validation import Fold, split_folds
from ..evaluation.scoring import sentence_counts, span_outcomes
from ..models.checkpoint_facts import StageRecord
from ..models.pipeline_ner import NerPipeline
from ..models.text_example import Example, TaggedEntity

_FOLDS = 5
# Two taggers that agree on a handful of spans are not thereby known to be equal.
_LEAST_ERROR_PER_MENTION = 0.15


class Expectation(NamedTuple):
    """What a stage did on dev files: its gain in F1, that gain's spread over tasks, and its scores' calibration."""

    gain: float
    spread: float
    calibration: Sequence[float]


@dataclass
class Candidate:
    """A tagger from all the labels; and for the first trials, their own taggers and those taggers' predictions."""

    tagger: NerPipeline
    expectation: Expectation
    trial_taggers: list[NerPipeline] = field(default_factory=list)
    predictions: list[list[TaggedEntity]] = field(default_factory=list)

    def add_trial(self, tagger: NerPipeline, trial: Fold) -> None:
        self.trial_taggers.append(tagger)
        self.predictions += tagger([example.text for example in trial.held_out], threshold=0)


class Evidence:
    """With a dev file there is one trial, on all the labels. Otherwise there is one for each fold, if any."""

    def __init__(self, sentences: list[Example], dev: list[Example] | None) -> None:
        self.has_dev = bool(dev)
        # The last fold comes first, since fine-tuning has time for one, and the first holds a type's only mention.
        self.trials = [Fold(sentences, dev)] if dev else split_folds(sentences, _FOLDS)[::-1]
        self.held_out = [example for trial in self.trials for example in trial.held_out]

    def estimate(self, candidate: Candidate) -> StageRecord:
        if not candidate.predictions:
            return {}
        counts = self._counts(candidate, len(candidate.predictions))
        totals = counts.sum(0)
        return {"f1": float(f1(totals)), "f1_interval": bootstrap_interval(counts), "mentions": int(totals[2])}

    def verdict(self, candidate: Candidate, best: Candidate) -> StageRecord:
        """Keep the candidate if its expected gain is positive, with the evidence weighed against the usual gain."""
        usual = candidate.expectation
        shared = min(len(candidate.predictions), len(best.predictions))
        if not shared:
            return {"kept": usual.gain > 0}
        counts = self._counts(candidate, shared)
        gain, error = pooled_gain(counts, self._counts(best, shared))
        error = max(error, _LEAST_ERROR_PER_MENTION / max(counts[:, 2].sum(), 1) ** 0.5)
        expected = (gain * usual.spread**2 + usual.gain * error**2) / (usual.spread**2 + error**2)
        return {"gain": gain, "gain_error": float(error), "kept": bool(expected > 0)}

    def calibration(self, candidate: Candidate) -> list[float]:
        outcomes = span_outcomes(self.held_out[: len(candidate.predictions)], candidate.predictions)
        return fit_calibration(outcomes, candidate.expectation.calibration)

    def _counts(self, candidate: Candidate, count: int) -> np.ndarray:
        return sentence_counts(self.held_out[:count], candidate.predictions[:count])
