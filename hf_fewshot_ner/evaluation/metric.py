"""Exact-span F1 as an `evaluate.Metric` that needs no network."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import datasets
import evaluate
import numpy as np
from seqeval.scheme import IOB2, Entities

from ..models.forwarded import Forwarded
from ..models.text_tags import Span, spans_to_tags, tags_to_spans
from .counts import Comparison, TypedSpan, counts_table, episode_scores, scores_by_type, type_scores


class NerMetric(evaluate.Metric):
    """Exact-span F1 for lists of tags. Call `compute(predictions=..., references=...)`, as with any metric.

    Args:
        predictions: One list of tags for each sentence, in IOB1, IOB2, BIOES, BILOU or IO.
        references: The same for the gold labels.
        episodes: Optionally, each sentence's episode.

    Returns:
        `precision`, `recall`, `f1` and `per_type`. With episodes, `f1` is the mean over episodes, `ci95` is the
        half-width of its 95% interval, and `micro_f1` pools all spans.

    Raises:
        ValueError: If the numbers of tags or of episode ids do not match.
    """

    def _info(self) -> evaluate.MetricInfo:
        tags = datasets.List(datasets.Value("string"))
        return evaluate.MetricInfo(
            description="Exact-span precision, recall and F1, by seqeval.",
            citation="",
            inputs_description=NerMetric.__doc__ or "",
            features=datasets.Features({"predictions": tags, "references": tags}),
        )

    def _compute(
        self,
        *,
        predictions: Sequence[Sequence[str]] = (),
        references: Sequence[Sequence[str]] = (),
        episodes: Sequence[Hashable] | None = None,
    ) -> dict[str, object]:
        if episodes is not None and len(episodes) != len(references):
            raise ValueError(f"Got {len(episodes)} episode ids for {len(references)} sentences.")
        comparisons = []
        for index, (predicted_tags, gold_tags) in enumerate(zip(predictions, references, strict=True)):
            if len(predicted_tags) != len(gold_tags):
                raise ValueError(
                    f"Sentence {index} has {len(predicted_tags)} predicted tags and {len(gold_tags)} reference tags."
                )
            comparisons.append(Comparison(_entities(predicted_tags), _entities(gold_tags)))
        table = counts_table(comparisons)
        scores: dict[str, object] = dict(type_scores(table.sum(0)))
        del scores["support"]
        if episodes is not None:
            by_episode: defaultdict[Hashable, np.ndarray] = defaultdict(lambda: np.zeros(3, dtype=int))
            for episode, counts in zip(episodes, table, strict=True):
                by_episode[episode] += counts
            scores |= episode_scores(np.array(list(by_episode.values())))
        return scores | {"per_type": scores_by_type(comparisons)}


def report_scores(comparisons: Sequence[Comparison], *, are_episodes: bool = False) -> Forwarded:
    """Return `NerMetric`'s scores for spans, so that a recipe reports what anyone can compute from its tags."""
    predictions: list[list[str]] = []
    references: list[list[str]] = []
    for predicted, gold in comparisons:
        # Whatever lies between two edges can stand for one word.
        edges = sorted({edge for span in (*predicted, *gold) for edge in span[:2]})
        words = {edge: index for index, edge in enumerate(edges)}
        for spans, rows in ((predicted, predictions), (gold, references)):
            word_spans = [Span(words[start], words[end], name) for start, end, name in spans]
            rows.append(spans_to_tags(word_spans, len(words) + 1))
    episodes = range(len(comparisons)) if are_episodes else None
    return NerMetric(keep_in_memory=True).compute(predictions=predictions, references=references, episodes=episodes)


def _entities(tags: Sequence[str]) -> list[TypedSpan]:
    """seqeval misreads IO tags and trims some type names, so it is given IOB2 with numbers for names."""
    spans = tags_to_spans(tags)
    numbered = [span._replace(type=str(number)) for number, span in enumerate(spans)]
    (entities,) = Entities([spans_to_tags(numbered, len(tags))], IOB2).entities
    return [(entity.start, entity.end, spans[int(entity.tag)].type) for entity in entities]
