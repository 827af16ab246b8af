"""Measure how well scores match precision, and fit a calibration (Platt 1999)."""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from ..models.crf_calibration import chances

_BINS = 10
# How far a tagger's slope, its bias and the logit of its ceiling are expected to lie from the usual ones.
_PRIOR_SPREAD = np.array([0.15, 0.5, 0.5])
_LEAST_SLOPE = 0.05


class Outcomes(NamedTuple):
    """For each tagged span: its score, and whether it was exactly right."""

    scores: np.ndarray
    is_right: np.ndarray


class Bin(TypedDict):
    score: float
    precision: float
    spans: int


class Reliability(TypedDict):
    error: float
    bins: list[Bin]


def reliability(outcomes: Outcomes) -> Reliability:
    """Return the expected calibration error over ten bins of equal width, and the bins that are not empty."""
    bin_of_span = np.minimum((outcomes.scores * _BINS).astype(int), _BINS - 1)
    bins = []
    for number in np.unique(bin_of_span):
        is_own = bin_of_span == number
        score, precision = outcomes.scores[is_own].mean(), outcomes.is_right[is_own].mean()
        bins.append(Bin(score=float(score), precision=float(precision), spans=int(is_own.sum())))
    error = sum(abs(each["score"] - each["precision"]) * each["spans"] for each in bins)
    return {"error": error / max(len(bin_of_span), 1), "bins": bins}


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
