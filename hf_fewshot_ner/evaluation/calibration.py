"""Fit a calibration of scores (Platt 1999)."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from ..models.crf_calibration import chances
from .reliability import Outcomes

# How far a tagger's slope, its bias and the logit of its ceiling are expected to lie from the usual ones.
_PRIOR_SPREAD = np.array([0.15, 0.5, 0.5])
_LEAST_SLOPE = 0.05


def fit_calibration(outcomes: Outcomes, usual: Sequence[float]) -> list[float]:
    """Return the most probable slope, bias and ceiling. With few spans they stay near the usual ones."""
    start = np.array([*usual[:2], logit(usual[2])])

    def calibration(values: np.ndarray) -> list[float]:
        return [*values[:2].tolist(), float(expit(values[2]))]

    def loss(values: np.ndarray) -> float:
        right = chances(outcomes.scores, calibration(values))
        likelihoods = np.where(outcomes.is_right, right, 1 - right).clip(min=1e-12)
        return np.square((values - start) / _PRIOR_SPREAD).sum() / 2 - np.log(likelihoods).sum()

    # A positive slope keeps the spans in their order.
    return calibration(minimize(loss, start, bounds=[(_LEAST_SLOPE, None), (None, None), (None, None)]).x)
