"""Turn a span's probability under the CRF into the chance that it is right. Imports no torch."""

from collections.abc import Sequence

import numpy as np

from .text_tags import ScoredSpan

# Nearer to 0 or 1 than this, a probability from float32 emissions is mostly rounding.
_MARGIN = 1e-7


def chances(probabilities: Sequence[float] | np.ndarray, calibration: Sequence[float]) -> np.ndarray:
    """Platt scaling under a ceiling, since some of a tagger's surest spans are wrong however sure it is."""
    slope, bias, ceiling = calibration
    clipped = np.clip(probabilities, _MARGIN, 1 - _MARGIN)
    # As odds, since an export runs without torch and SciPy, which have logit and sigmoid.
    odds = np.exp(bias) * (clipped / (1 - clipped)) ** slope
    return ceiling * odds / (1 + odds)


def calibrated(spans: list[ScoredSpan], calibration: Sequence[float] | None) -> list[ScoredSpan]:
    if not calibration or not spans:
        return spans
    scores = chances([span.score for span in spans], calibration)
    return [span._replace(score=score) for span, score in zip(spans, scores.tolist(), strict=True)]
