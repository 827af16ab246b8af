"""How `fit` judges a stage: by held-out labels, and as far as those are few, by what the stage usually gains."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..evaluation.counts import bootstrap_interval, f1, pooled_gain
from ..evaluation.cross_validation import assign_folds
from ..evaluation.reliability import fit_calibration
from ..evaluation.scoring import sentence_counts, span_outcomes
from ..models.example import Example

_FOLDS = 5
# Two taggers that agree on a handful of spans are not thereby known to be equal.
_LEAST_ERROR_PER_MENTION = 0.15


class Expectation(NamedTuple):
    """What a stage did on dev files: its gain in F1, that gain's spread over tasks, and its scores' calibration."""

    gain: float
    spread: float
    calibration: Sequence[float]


class Trial(NamedTuple):
    """Labelled sentences to learn from, and others that judge the result."""

    train: list[Example]
    held_out: list[Example]


@dataclass
class Candidate:
    """A tagger from all the labels; and for the first trials, their own taggers and those taggers' predictions."""

    tagger: Any
    expectation: Expectation
    trial_taggers: list[Any] = field(default_factory=list)
    predictions: list[list[dict[str, Any]]] = field(default_factory=list)

    def add_trial(self, tagger: Any, trial: Trial) -> None:
        self.trial_taggers.append(tagger)
        self.predictions += tagger([example.text for example in trial.held_out], threshold=0)


class Evidence:
    """With a dev file there is one trial, on all the labels. Otherwise there is one for each fold, if any."""

    def __init__(self, sentences: list[Example], dev: list[Example] | None) -> None:
        self.sentences, self.has_dev = sentences, bool(dev)
        folds = assign_folds(sentences, _FOLDS)

        def part(fold: int, is_held: bool) -> list[Example]:
            return [sentence for sentence, own in zip(sentences, folds, strict=True) if (own == fold) == is_held]

        # The last fold comes first, since fine-tuning has time for one, and the first holds a type's only mention.
        order = sorted(set(folds), reverse=True) if any(folds) else []
        self.trials = [Trial(sentences, dev)] if dev else [Trial(part(fold, False), part(fold, True)) for fold in order]
        self.held_out = [example for trial in self.trials for example in trial.held_out]

    def estimate(self, candidate: Candidate) -> dict[str, Any]:
        if not candidate.predictions:
            return {}
        counts = self._counts(candidate, len(candidate.predictions))
        scores = {"f1": float(f1(counts.sum(0))), "f1_interval": bootstrap_interval(counts)}
        return scores | {"mentions": int(counts[:, 2].sum())}

    def judge(self, candidate: Candidate, best: Candidate) -> dict[str, Any]:
        """Keep the candidate if its expected gain is positive, with the evidence weighed against the usual gain."""
        usual = candidate.expectation
        if not (shared := min(len(candidate.predictions), len(best.predictions))):
            return {"kept": usual.gain > 0}
        counts = self._counts(candidate, shared)
        gain, error = pooled_gain(counts, self._counts(best, shared))
        error = max(error, _LEAST_ERROR_PER_MENTION / max(counts[:, 2].sum(), 1) ** 0.5)
        expected = (gain * usual.spread**2 + usual.gain * error**2) / (usual.spread**2 + error**2)
        return {"gain": gain, "gain_error": float(error), "kept": bool(expected > 0)}

    def calibration(self, candidate: Candidate) -> list[float]:
        outcomes = span_outcomes(self.held_out[: len(candidate.predictions)], candidate.predictions)
        return fit_calibration(outcomes, candidate.expectation.calibration)

    def _counts(self, candidate: Candidate, count: int) -> Any:
        return sentence_counts(self.held_out[:count], candidate.predictions[:count])
