"""Score a tagger on labelled examples."""

import logging
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NotRequired

import numpy as np

from ..data.checks import warn_of_shared_sentences
from ..data.report import quote_all
from ..models.forwarded import Forwarded
from ..models.pipeline_inputs import checked_threshold
from ..models.text_example import Entity, EntityRecord, Example, ExampleLike, TaggedEntity, as_examples, entity_types
from ..models.text_words import split_sentences
from .counts import Comparison, TypeScores, bootstrap_interval, counts_table, scores_by_type, type_scores
from .mistakes import MISTAKE_KINDS, Confusion, Found, Mistake, confusions, errors_by_type, find_mistakes
from .other_systems import System, as_found
from .reliability import Outcomes

logger = logging.getLogger(__name__)

Predictions = Sequence[Sequence[EntityRecord]]

_THRESHOLDS = (0.0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95)


class ThresholdScores(TypeScores):
    threshold: float


class Scores(TypeScores):
    """The scores of all types pooled, with a 95% interval of F1 from resampling the sentences."""

    f1_interval: list[float]
    per_type: dict[str, TypeScores]
    mistakes: dict[str, list[Mistake]]
    errors: dict[str, dict[str, int]]
    confusions: list[Confusion]
    by_threshold: list[ThresholdScores]
    inner_recall: NotRequired[float]


def evaluate_tagger(tagger: System, examples: Iterable[ExampleLike], *, threshold: float | None = None) -> Scores:
    """Tag the examples' texts, and compare exact character spans.

    Args:
        tagger: A pipeline that has types, a `runtime.Tagger`, or any function from a list of texts to a list of
            entities for each. An entity is `(start, end, type)`, or a mapping with `start`, `end`, one of
            `entity_group`, `label` and `type`, and perhaps `score`.
        examples: As `adapt` takes them.
        threshold: The least score of an entity. Default: the tagger's.

    Returns:
        `precision`, `recall`, `f1`, `support`, `f1_interval` (95%, by resampling sentences) and `per_type`;
        `mistakes` by kind: missed, spurious, wrong_boundary and wrong_type; `errors`, their numbers for each type;
        `confusions`; `by_threshold`, if the entities have scores; and `inner_recall`, if the labels are nested.

    Raises:
        ValueError: If the examples have no text, or the tagger has no types.
        TypeError: If the function's results have another form.
    """
    gold = as_examples(examples, "evaluate_tagger")
    if not any(example.words for example in gold):
        raise ValueError("There is no text to evaluate on.")
    if hasattr(type(tagger), "decoder"):
        return _evaluate_own(tagger, gold, threshold)
    texts = [example.text for example in gold]
    least = checked_threshold(threshold or 0.0)
    return _scores(gold, [_from_threshold(found, least) for found in as_found(tagger(texts), texts)], least)


def _evaluate_own(tagger: Forwarded, gold: list[Example], threshold: float | None) -> Scores:
    least = tagger.decoder.threshold if threshold is None else threshold
    if unknown := set(entity_types(gold)) - set(tagger.entity_types):
        logger.warning("The tagger lacks these types, so all their mentions are missed: %s", quote_all(sorted(unknown)))
    warn_of_shared_sentences(tagger.sentence_digests, gold)
    found = _found(gold, tagger([example.text for example in gold], threshold=threshold))
    outer = [_outermost(example, own) for example, own in zip(gold, found, strict=True)]
    if outer != found and not any(example.inner_entities for example in gold):
        logger.warning("The labels are flat, so inner entities are not scored. --nested keep reads any that they have.")
        found = outer
    return _scores(gold, found, least)


def score_predictions(examples: Sequence[Example], predictions: Predictions) -> Scores:
    return _scores(examples, _found(examples, predictions), 0.0)


def compare(examples: Sequence[Example], predictions: Predictions) -> list[Comparison]:
    pairs = zip(examples, _found(examples, predictions), strict=True)
    return [Comparison(list(_scorable(example, found)), example.all_entities) for example, found in pairs]


def sentence_counts(examples: Sequence[Example], predictions: Predictions) -> np.ndarray:
    """Return each example's numbers of correct, predicted and gold spans."""
    return counts_table(compare(examples, predictions))


def span_outcomes(examples: Sequence[Example], predictions: Sequence[Sequence[TaggedEntity]]) -> Outcomes:
    rows = []
    for example, found in zip(examples, _found(examples, predictions), strict=True):
        gold = set(example.all_entities)
        rows += [(score, entity in gold) for entity, score in _scorable(example, found).items()]
    return Outcomes(*np.array(rows, dtype=float).reshape(-1, 2).T)


def _found(examples: Sequence[Example], predictions: Predictions) -> list[Found]:
    return as_found(predictions, [example.text for example in examples])


def _scores(examples: Sequence[Example], every_found: Sequence[Found], least: float) -> Scores:
    pairs = [(example, _scorable(example, found)) for example, found in zip(examples, every_found, strict=True)]
    sentences = []
    mistakes: dict[str, list[Mistake]] = {kind: [] for kind in MISTAKE_KINDS}
    for example, found in pairs:
        sentences += _by_sentence(example, list(found))
        for kind, mistake in find_mistakes(example, found):
            mistakes[kind].append(mistake)
    table = counts_table(sentences)
    per_type = scores_by_type(sentences)
    scores: Scores = {
        **type_scores(table.sum(0)),
        "f1_interval": bootstrap_interval(table),
        "per_type": per_type,
        "mistakes": mistakes,
        "errors": errors_by_type(mistakes, per_type),
        "confusions": confusions(mistakes),
        "by_threshold": _by_threshold(pairs, least),
    }
    inner = counts_table(Comparison(list(found), example.inner_entities) for example, found in pairs).sum(0)
    if type_scores(inner)["support"]:
        scores["inner_recall"] = type_scores(inner)["recall"]
    return scores


def _by_threshold(pairs: Sequence[tuple[Example, Found]], least: float) -> list[ThresholdScores]:
    """What scored below `least` was never returned, so the table starts there."""
    if all(score is None for _, found in pairs for score in found.values()):
        return []
    rows = []
    for threshold in [least, *(higher for higher in _THRESHOLDS if higher > least)]:
        kept = (Comparison(list(_from_threshold(found, threshold)), example.all_entities) for example, found in pairs)
        rows.append(ThresholdScores(threshold=threshold, **type_scores(counts_table(kept).sum(0))))
    return rows


def _from_threshold(found: Found, least: float) -> Found:
    return {entity: score for entity, score in found.items() if score is None or score >= least}


def _outermost(example: Example, found: Found) -> Found:
    return {entity: found[entity] for entity in example.with_entities(found).entities}


def _scorable(example: Example, found: Found) -> Found:
    """Leave out what the labels say nothing of: spans on unlabelled words, and types that nobody looked for."""
    gold = set(example.all_entities)
    scorable = {}
    for entity, score in found.items():
        was_sought = example.labelled_types is None or entity.type in example.labelled_types
        is_unlabelled = any(start <= entity.start < end for start, end in example.unlabelled)
        if entity in gold or (was_sought and not is_unlabelled):
            scorable[entity] = score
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

    return list(map(Comparison, grouped(predicted), grouped(example.all_entities)))
