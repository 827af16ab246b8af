"""Measure how well scores match precision, and fit a calibration (Platt 1999)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from ..models.calibration import chances, logits, sigmoid

_BINS = 10
# How far a tagger's slope, its bias and the logit of its ceiling are expected to lie from the usual ones.
_PRIOR_SPREAD = np.array([0.15, 0.5, 0.5])
_LEAST_SLOPE = 0.05


class Outcomes(NamedTuple):
    """For each tagged span: its score, and whether it was exactly right."""

    scores: np.ndarray
    is_right: np.ndarray


def reliability(outcomes: Outcomes) -> dict[str, Any]:
    """Return the expected calibration error over ten bins of equal width, and the bins that are not empty."""
    index = np.minimum((outcomes.scores * _BINS).astype(int), _BINS - 1)
    bins = [
        {
            "score": float(outcomes.scores[own].mean()),
            "precision": float(outcomes.is_right[own].mean()),
            "spans": int(own.sum()),
        }
        for own in (index == value for value in np.unique(index))
    ]
    error = sum(abs(each["score"] - each["precision"]) * each["spans"] / len(index) for each in bins)
    return {"error": error, "bins": bins}


def fit_calibration(outcomes: Outcomes, usual: Sequence[float]) -> list[float]:
    """Return the most probable slope, bias and ceiling. With few spans they stay near the usual ones."""
    start = np.array([*usual[:2], *logits(usual[2:])])

    def calibration(values: np.ndarray) -> list[float]:
        return [*values[:2].tolist(), float(sigmoid(values[2]))]

    def loss(values: np.ndarray) -> float:
        right = chances(outcomes.scores, calibration(values))
        likelihoods = np.where(outcomes.is_right, right, 1 - right).clip(min=1e-12)
        return np.square((values - start) / _PRIOR_SPREAD).sum() / 2 - np.log(likelihoods).sum()

    # A positive slope keeps the spans in their order.
    return calibration(minimize(loss, start, bounds=[(_LEAST_SLOPE, None), (None, None), (None, None)]).x)
