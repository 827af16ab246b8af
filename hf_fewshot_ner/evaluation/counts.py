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
    mean, half_width = _mean_and_half_width(f1(table))
    return {"f1": mean, "ci95": half_width, "micro_f1": float(f1(table.sum(0)))}


def bootstrap_interval(counts: np.ndarray) -> list[float]:
    """Return the 95% percentile interval of pooled F1 when the rows are resampled."""
    random = np.random.RandomState(0)
    rows, frequencies = np.unique(counts, axis=0, return_counts=True)
    totals = random.multinomial(len(counts), frequencies / len(counts), size=_RESAMPLES) @ rows
    return np.percentile(f1(totals), [2.5, 97.5]).tolist()


def paired_difference(counts: Sequence[Sequence[int]], others: Sequence[Sequence[int]]) -> tuple[float, float]:
    """Return the mean difference in F1 over the episodes that both lists hold, and its 95% interval's half-width."""
    shared = min(len(counts), len(others))
    first, second = np.array(counts[:shared]), np.array(others[:shared])
    if (first[:, 2] != second[:, 2]).any():
        raise ValueError("The two methods were not scored on the same episodes.")
    return _mean_and_half_width(f1(first) - f1(second))


def pooled_gain(counts: np.ndarray, others: np.ndarray) -> tuple[float, float]:
    """Return the difference in pooled F1 on the same sentences, and its standard error when they are resampled."""
    draws = np.random.RandomState(0).multinomial(len(counts), np.full(len(counts), 1 / len(counts)), size=_RESAMPLES)
    return float(f1(counts.sum(0)) - f1(others.sum(0))), float((f1(draws @ counts) - f1(draws @ others)).std())


def _mean_and_half_width(values: np.ndarray) -> tuple[float, float]:
    spread = values.std(ddof=1) if len(values) > 1 else 0.0
    return float(values.mean()), float(_Z_95 * spread / len(values) ** 0.5)
