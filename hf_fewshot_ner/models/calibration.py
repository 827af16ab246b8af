"""Turn a span's probability under the CRF into the chance that it is right."""

from collections.abc import Sequence

import numpy as np

from .decoding import ScoredSpan

# Nearer to 0 or 1 than this, a probability from float32 emissions is mostly rounding.
_MARGIN = 1e-7


def logits(probabilities: Sequence[float] | np.ndarray) -> np.ndarray:
    clipped = np.clip(probabilities, _MARGIN, 1 - _MARGIN)
    return np.log(clipped / (1 - clipped))


def sigmoid(values: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(values / 2)) / 2


def calibrated(spans: list[ScoredSpan], calibration: Sequence[float] | None) -> list[ScoredSpan]:
    if not calibration:
        return spans
    slope, bias = calibration
    scores = sigmoid(slope * logits([span.score for span in spans]) + bias)
    return [span._replace(score=score) for span, score in zip(spans, scores.tolist(), strict=True)]
