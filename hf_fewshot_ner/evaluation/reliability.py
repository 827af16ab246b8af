"""Measure how well scores match precision, and fit a calibration (Platt 1999)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from ..models.calibration import logits, sigmoid

_BINS = 10
# How far a tagger's slope and bias are expected to lie from the usual ones.
_PRIOR_SPREAD = np.array([0.15, 0.5])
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
    """Return the most probable slope and bias. With few spans they stay near the usual ones."""
    inputs = np.stack([logits(outcomes.scores), np.ones(len(outcomes.scores))], 1)

    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        mapped, offsets = inputs @ values, (values - usual) / _PRIOR_SPREAD
        loss = (np.logaddexp(0, mapped) - outcomes.is_right * mapped).sum() + offsets @ offsets / 2
        return loss, (sigmoid(mapped) - outcomes.is_right) @ inputs + offsets / _PRIOR_SPREAD

    # A positive slope keeps the spans in their order.
    return minimize(loss_and_gradient, usual, jac=True, bounds=[(_LEAST_SLOPE, None), (None, None)]).x.tolist()
