"""Score a tagger on labelled examples, and sort its mistakes."""

import logging
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ..data.checks import warn_of_shared_sentences
from ..data.report import quote_all
from ..models.example import Entity, Example, as_examples, entity_types
from ..models.words import split_sentences
from .counts import bootstrap_interval, precision_recall_f1
from .reliability import Outcomes

logger = logging.getLogger(__name__)

MISTAKE_KINDS = ("missed", "spurious", "wrong_boundary", "wrong_type")
_CONTEXT_CHARACTERS = 50


def evaluate_tagger(tagger: Any, examples: Iterable[Any], *, threshold: float | None = None) -> dict[str, Any]:
    """Tag the examples' texts, and compare exact character spans.

    Returns:
        `precision`, `recall`, `f1`, `support`, `f1_interval` (95%, by resampling sentences), `per_type`, and
        `mistakes` by kind: missed, spurious, wrong_boundary and wrong_type.
    """
    gold = as_examples(examples, "evaluate_tagger")
    if not any(example.words for example in gold):
        raise ValueError("There is no text to evaluate on.")
    tagger.model.require_types()
    if unknown := set(entity_types(gold)) - set(tagger.entity_types):
        logger.warning("The tagger lacks these types, so all their mentions are missed: %s", quote_all(sorted(unknown)))
    warn_of_shared_sentences(tagger.model.config.sentence_digests or (), gold)
    return score_predictions(gold, tagger([example.text for example in gold], threshold=threshold))


def score_predictions(examples: Sequence[Example], predictions: Sequence[Sequence[dict[str, Any]]]) -> dict[str, Any]:
    by_type: defaultdict[str, np.ndarray] = defaultdict(lambda: np.zeros(3, dtype=int))
    by_sentence = []
    mistakes: dict[str, list[dict[str, Any]]] = {kind: [] for kind in MISTAKE_KINDS}
    for example, entities in zip(examples, predictions, strict=True):
        predicted = _judged(example, list(map(_as_entity, entities)))
        starts = [example.words[first][0] for first, _ in split_sentences(example.text, example.words)]
        counts = np.zeros((len(starts), 3), dtype=int)
        for column, group in enumerate([set(predicted) & set(example.entities), predicted, example.entities]):
            for entity in group:
                counts[max(bisect_right(starts, entity.start) - 1, 0), column] += 1
                by_type[entity.type][column] += 1
        by_sentence.append(counts)
        for kind, wanted, found in _mistakes(example.entities, predicted):
            mistakes[kind].append(_in_context(example, wanted, found))
    table = np.concatenate(by_sentence)
    return _scores(table.sum(0)) | {
        "f1_interval": bootstrap_interval(table),
        "per_type": {name: _scores(counts) for name, counts in sorted(by_type.items())},
        "mistakes": mistakes,
    }


def sentence_counts(examples: Sequence[Example], predictions: Sequence[Sequence[dict[str, Any]]]) -> np.ndarray:
    """Return each example's numbers of correct, predicted and gold spans."""
    judged = [
        _judged(example, list(map(_as_entity, found))) for example, found in zip(examples, predictions, strict=True)
    ]
    pairs = zip(judged, (example.entities for example in examples), strict=True)
    return np.array([[len(set(found) & set(gold)), len(found), len(gold)] for found, gold in pairs])


def span_outcomes(examples: Sequence[Example], predictions: Sequence[Sequence[dict[str, Any]]]) -> Outcomes:
    rows = []
    for example, found in zip(examples, predictions, strict=True):
        scores, gold = {_as_entity(each): each["score"] for each in found}, set(example.entities)
        rows += [(scores[entity], entity in gold) for entity in _judged(example, list(scores))]
    return Outcomes(*np.array(rows, dtype=float).reshape(-1, 2).T)


def _as_entity(record: dict[str, Any]) -> Entity:
    return Entity(record["start"], record["end"], record["entity_group"])


def _scores(counts: np.ndarray) -> dict[str, Any]:
    return precision_recall_f1(counts) | {"support": int(counts[2])}


def _judged(example: Example, predicted: list[Entity]) -> list[Entity]:
    """Leave out what the labels cannot judge: spans on unlabelled words, and types that nobody looked for."""
    gold = set(example.entities)
    return [
        entity
        for entity in predicted
        if entity in gold
        or (
            (example.labelled_types is None or entity.type in example.labelled_types)
            and not any(start <= entity.start < end for start, end in example.unlabelled)
        )
    ]


def _overlapping(entity: Entity, others: Sequence[Entity]) -> Sequence[Entity]:
    first = bisect_right(others, entity.start, key=lambda other: other.end)
    return others[first : bisect_left(others, entity.end, key=lambda other: other.start)]


def _mistakes(
    gold: Sequence[Entity], predicted: Sequence[Entity]
) -> Iterator[tuple[str, Entity | None, Entity | None]]:
    """A span whose boundary and type are both wrong counts as a wrong boundary."""
    for wanted in gold:
        rivals = _overlapping(wanted, predicted)
        if not rivals:
            yield "missed", wanted, None
        for found in rivals:
            if found != wanted:
                yield "wrong_type" if found[:2] == wanted[:2] else "wrong_boundary", wanted, found
    yield from (("spurious", None, found) for found in predicted if not _overlapping(found, gold))


def _in_context(example: Example, wanted: Entity | None, found: Entity | None) -> dict[str, Any]:
    def record(entity: Entity | None) -> dict[str, Any] | None:
        return entity and entity.to_dict(example.text)

    spans = [entity for entity in (wanted, found) if entity]
    start = max(min(span.start for span in spans) - _CONTEXT_CHARACTERS, 0)
    context = example.text[start : max(span.end for span in spans) + _CONTEXT_CHARACTERS]
    place = {"origin": example.origin, "context": context, "context_start": start}
    return {"gold": record(wanted), "predicted": record(found)} | place
