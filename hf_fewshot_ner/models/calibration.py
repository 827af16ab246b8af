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


def chances(probabilities: Sequence[float] | np.ndarray, calibration: Sequence[float]) -> np.ndarray:
    """Platt scaling under a ceiling, since some of a tagger's surest spans are wrong however sure it is."""
    slope, bias, ceiling = calibration
    return ceiling * sigmoid(slope * logits(probabilities) + bias)


def calibrated(spans: list[ScoredSpan], calibration: Sequence[float] | None) -> list[ScoredSpan]:
    if not calibration:
        return spans
    scores = chances([span.score for span in spans], calibration)
    return [span._replace(score=score) for span, score in zip(spans, scores.tolist(), strict=True)]
