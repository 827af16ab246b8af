"""From counts of spans to scores and intervals. Counts are rows of (correct, predicted, gold)."""

from collections.abc import Sequence

import numpy as np

_Z_95 = 1.96
_RESAMPLES = 1000


def f1(counts: np.ndarray) -> np.ndarray:
    return 2 * counts[..., 0] / np.maximum(counts[..., 1] + counts[..., 2], 1)


def precision_recall_f1(counts: np.ndarray) -> dict[str, float]:
    correct, predicted, gold = counts.tolist()
    return {"precision": correct / max(predicted, 1), "recall": correct / max(gold, 1), "f1": float(f1(counts))}


def episode_scores(counts: Sequence[Sequence[int]]) -> dict[str, float]:
    """Return FEWNER's figure, the mean F1 with its 95% interval, and Few-NERD's, the F1 of all spans pooled."""
    table = np.array(counts)
    scores = f1(table)
    spread = scores.std(ddof=1) if len(scores) > 1 else 0.0
    return {
        "f1": float(scores.mean()),
        "ci95": float(_Z_95 * spread / len(scores) ** 0.5),
        "micro_f1": float(f1(table.sum(0))),
    }


def bootstrap_interval(counts: np.ndarray) -> list[float]:
    """Return the 95% percentile interval of pooled F1 when the rows are resampled."""
    random = np.random.RandomState(0)
    rows, frequencies = np.unique(counts, axis=0, return_counts=True)
    totals = random.multinomial(len(counts), frequencies / len(counts), size=_RESAMPLES) @ rows
    return np.percentile(f1(totals), [2.5, 97.5]).tolist()
