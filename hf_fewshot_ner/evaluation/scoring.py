"""Score a tagger on labelled examples."""

import logging
from bisect import bisect_right
from collections.abc import Iterable, Sequence

import numpy as np

from ..data.checks import warn_of_shared_sentences
from ..data.report import quote_all
from ..models.pipeline_ner import NerPipeline
from ..models.text_example import (
    Entity,
    EntityRecord,
    Example,
    ExampleLike,
    TaggedEntity,
    as_entity,
    as_examples,
    entity_types,
)
from ..models.text_words import split_sentences
from .counts import Comparison, TypeScores, bootstrap_interval, counts_table, scores_by_type, type_scores
from .mistakes import MISTAKE_KINDS, Mistake, find_mistakes
from .reliability import Outcomes

logger = logging.getLogger(__name__)

Predictions = Sequence[Sequence[EntityRecord]]


class Scores(TypeScores):
    """The scores of all types pooled, with a 95% interval of F1 from resampling the sentences."""

    f1_interval: list[float]
    per_type: dict[str, TypeScores]
    mistakes: dict[str, list[Mistake]]


def evaluate_tagger(tagger: NerPipeline, examples: Iterable[ExampleLike], *, threshold: float | None = None) -> Scores:
    """Tag the examples' texts, and compare exact character spans.

    Args:
        tagger: A pipeline that has types.
        examples: As `adapt` takes them.
        threshold: The least score of an entity. Default: the tagger's.

    Returns:
        `precision`, `recall`, `f1`, `support`, `f1_interval` (95%, by resampling sentences), `per_type`, and
        `mistakes` by kind: missed, spurious, wrong_boundary and wrong_type.

    Raises:
        ValueError: If the examples have no text, or the tagger has no types.
    """
    gold = as_examples(examples, "evaluate_tagger")
    if not any(example.words for example in gold):
        raise ValueError("There is no text to evaluate on.")
    tagger.model.require_types()
    if unknown := set(entity_types(gold)) - set(tagger.entity_types):
        logger.warning("The tagger lacks these types, so all their mentions are missed: %s", quote_all(sorted(unknown)))
    warn_of_shared_sentences(tagger.model.config.sentence_digests or (), gold)
    return score_predictions(gold, tagger([example.text for example in gold], threshold=threshold))


def score_predictions(examples: Sequence[Example], predictions: Predictions) -> Scores:
    sentences = []
    mistakes: dict[str, list[Mistake]] = {kind: [] for kind in MISTAKE_KINDS}
    for example, records in zip(examples, predictions, strict=True):
        predicted = _scorable(example, records)
        sentences += _by_sentence(example, predicted)
        for kind, mistake in find_mistakes(example, predicted):
            mistakes[kind].append(mistake)
    table = counts_table(sentences)
    return {
        **type_scores(table.sum(0)),
        "f1_interval": bootstrap_interval(table),
        "per_type": scores_by_type(sentences),
        "mistakes": mistakes,
    }


def compare(examples: Sequence[Example], predictions: Predictions) -> list[Comparison]:
    pairs = zip(examples, predictions, strict=True)
    return [Comparison(_scorable(example, records), example.entities) for example, records in pairs]


def sentence_counts(examples: Sequence[Example], predictions: Predictions) -> np.ndarray:
    """Return each example's numbers of correct, predicted and gold spans."""
    return counts_table(compare(examples, predictions))


def span_outcomes(examples: Sequence[Example], predictions: Sequence[Sequence[TaggedEntity]]) -> Outcomes:
    rows = []
    for example, records in zip(examples, predictions, strict=True):
        scores = {as_entity(record): record["score"] for record in records}
        gold = set(example.entities)
        rows += [(scores[entity], entity in gold) for entity in _scorable(example, records)]
    return Outcomes(*np.array(rows, dtype=float).reshape(-1, 2).T)


def _scorable(example: Example, records: Sequence[EntityRecord]) -> list[Entity]:
    """Leave out what the labels say nothing of: spans on unlabelled words, and types that nobody looked for."""
    gold = set(example.entities)
    scorable = []
    for entity in map(as_entity, records):
        was_sought = example.labelled_types is None or entity.type in example.labelled_types
        is_unlabelled = any(start <= entity.start < end for start, end in example.unlabelled)
        if entity in gold or (was_sought and not is_unlabelled):
            scorable.append(entity)
    return scorable


def _by_sentence(example: Example, predicted: Sequence[Entity]) -> list[Comparison]:
    if not example.words:
        return []
    later_starts = [example.words[first][0] for first, _ in split_sentences(example.text, example.words)[1:]]

    def grouped(entities: Sequence[Entity]) -> list[list[Entity]]:
        groups: list[list[Entity]] = [[] for _ in range(len(later_starts) + 1)]
        for entity in entities:
            groups[bisect_right(later_starts, entity.start)].append(entity)
        return groups

    return list(map(Comparison, grouped(predicted), grouped(example.entities)))
