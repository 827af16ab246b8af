"""Exact-span F1 as an `evaluate.Metric` that needs no network."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

import datasets
import evaluate
import numpy as np
from seqeval.scheme import IOB2, Entities

from ..models.tags import spans_to_tags, tags_to_spans
from .counts import episode_scores, precision_recall_f1

_USAGE = """
Args:
    predictions, references: One list of tags for each sentence, in IOB1, IOB2, BIOES, BILOU or IO.
    episodes: Optionally, each sentence's episode.
Returns:
    `precision`, `recall`, `f1` and `per_type`. With episodes, `f1` is the mean over episodes, `ci95` is the half-width
    of its 95% interval, and `micro_f1` pools all spans.
"""


class NerMetric(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        tags = datasets.List(datasets.Value("string"))
        return evaluate.MetricInfo(
            description="Exact-span precision, recall and F1, by seqeval.",
            citation="",
            inputs_description=_USAGE,
            features=datasets.Features({"predictions": tags, "references": tags}),
        )

    def _compute(
        self, *, predictions: Any = None, references: Any = None, episodes: Sequence[Hashable] | None = None
    ) -> dict[str, Any]:
        if episodes is not None and len(episodes) != len(references):
            raise ValueError(f"Got {len(episodes)} episode ids for {len(references)} sentences.")
        type_ids: dict[str, str] = {}
        by_episode: defaultdict[Hashable, np.ndarray] = defaultdict(lambda: np.zeros(3, dtype=int))
        by_type: tuple[Counter[str], ...] = Counter(), Counter(), Counter()
        for index, (predicted_tags, gold_tags) in enumerate(zip(predictions, references, strict=True)):
            if len(predicted_tags) != len(gold_tags):
                raise ValueError(
                    f"Sentence {index} has {len(predicted_tags)} predicted tags and {len(gold_tags)} reference tags."
                )
            predicted, gold = _entities(predicted_tags, type_ids), _entities(gold_tags, type_ids)
            groups = predicted & gold, predicted, gold
            by_episode[episodes[index] if episodes is not None else 0] += [len(group) for group in groups]
            for counter, group in zip(by_type, groups, strict=True):
                counter.update(type_id for type_id, _, _ in group)

        per_type = {
            name: precision_recall_f1(np.array([counter[type_id] for counter in by_type]))
            | {"support": by_type[2][type_id]}
            for name, type_id in sorted(type_ids.items())
        }
        scores = precision_recall_f1(sum(by_episode.values(), np.zeros(3, dtype=int)))
        return (
            scores
            | (episode_scores([row.tolist() for row in by_episode.values()]) if episodes is not None else {})
            | {"per_type": per_type}
        )


def _entities(tags: Sequence[str], type_ids: dict[str, str]) -> set[tuple[str, int, int]]:
    """seqeval misreads IO tags and trims some type names, so it is given IOB2 with numbers for names."""
    spans = [span._replace(type=type_ids.setdefault(span.type, str(len(type_ids)))) for span in tags_to_spans(tags)]
    return {
        (entity.tag, entity.start, entity.end)
        for entity in Entities([spans_to_tags(spans, len(tags))], IOB2).entities[0]
    }
