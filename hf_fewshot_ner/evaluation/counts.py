"""Count exact spans, and turn counts into scores and intervals. Counts are rows of (correct, predicted, gold)."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, TypedDict

import numpy as np

from ..models.checkpoint_facts import EpisodeScores

# (start, end, type), in words or in characters.
TypedSpan = tuple[int, int, str]

_Z_95 = 1.96
_RESAMPLES = 1000


class Comparison(NamedTuple):
    """The spans of one sentence, document or episode."""

    predicted: Collection[TypedSpan]
    gold: Collection[TypedSpan]


class TypeScores(TypedDict):
    """`support` is the number of gold spans."""

    precision: float
    recall: float
    f1: float
    support: int


def span_counts(comparison: Comparison) -> list[int]:
    """The one span counter. A span is correct if its start, its end and its type all are."""
    predicted, gold = set(comparison.predicted), set(comparison.gold)
    return [len(predicted & gold), len(predicted), len(gold)]


def counts_table(comparisons: Iterable[Comparison]) -> np.ndarray:
    """Return [comparisons, 3]."""
    return np.array([span_counts(comparison) for comparison in comparisons], dtype=int).reshape(-1, 3)


def scores_by_type(comparisons: Iterable[Comparison]) -> dict[str, TypeScores]:
    totals: dict[str, np.ndarray] = {}
    for predicted, gold in comparisons:
        for name in {name for _, _, name in (*predicted, *gold)}:
            own = Comparison(_of_type(predicted, name), _of_type(gold, name))
            totals[name] = totals.get(name, 0) + np.array(span_counts(own))
    return {name: type_scores(totals[name]) for name in sorted(totals)}


def _of_type(spans: Iterable[TypedSpan], name: str) -> list[TypedSpan]:
    return [span for span in spans if span[2] == name]


def f1(counts: np.ndarray) -> np.ndarray:
    return 2 * counts[..., 0] / np.maximum(counts[..., 1] + counts[..., 2], 1)


def type_scores(counts: np.ndarray) -> TypeScores:
    correct, predicted, gold = counts.tolist()
    precision = correct / max(predicted, 1)
    recall = correct / max(gold, 1)
    return {"precision": precision, "recall": recall, "f1": float(f1(counts)), "support": gold}


def episode_scores(counts: Sequence[Sequence[int]] | np.ndarray) -> EpisodeScores:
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
    chances = np.full(len(counts), 1 / len(counts))
    draws = np.random.RandomState(0).multinomial(len(counts), chances, size=_RESAMPLES)
    gain = f1(counts.sum(0)) - f1(others.sum(0))
    resampled_gains = f1(draws @ counts) - f1(draws @ others)
    return float(gain), float(resampled_gains.std())


def _mean_and_half_width(values: np.ndarray) -> tuple[float, float]:
    spread = values.std(ddof=1) if len(values) > 1 else 0.0
    return float(values.mean()), float(_Z_95 * spread / len(values) ** 0.5)
