"""Turn a span's probability under the CRF into the chance that it is right."""

from collections.abc import Sequence

import numpy as np
import torch

from .text_tags import ScoredSpan

# Nearer to 0 or 1 than this, a probability from float32 emissions is mostly rounding.
_MARGIN = 1e-7


def chances(probabilities: Sequence[float] | np.ndarray, calibration: Sequence[float]) -> np.ndarray:
    """Platt scaling under a ceiling, since some of a tagger's surest spans are wrong however sure it is."""
    slope, bias, ceiling = calibration
    logits = torch.tensor(probabilities, dtype=torch.float64).logit(_MARGIN)
    return ceiling * (slope * logits + bias).sigmoid().numpy()


def calibrated(spans: list[ScoredSpan], calibration: Sequence[float] | None) -> list[ScoredSpan]:
    if not calibration:
        return spans
    scores = chances([span.score for span in spans], calibration)
    return [span._replace(score=score) for span, score in zip(spans, scores.tolist(), strict=True)]
