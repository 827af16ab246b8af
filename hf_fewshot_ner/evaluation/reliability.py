"""Measure how well scores match precision."""

from typing import NamedTuple, TypedDict

import numpy as np

_BINS = 10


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
