"""Estimate a tagger's F1 from its own examples."""

import copy
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from ..data.report import quote
from ..models.adaptation import checked_sentences
from ..models.encoding import RememberingEncoder
from ..models.example import Example
from ..models.sentences import sentence_digest
from .scoring import score_predictions

logger = logging.getLogger(__name__)

_ENOUGH_MENTIONS = 5


def cross_validate(pipeline: Any, examples: Iterable[Any], *, folds: int = 5) -> dict[str, Any]:
    """Adapt on all folds but one, tag that one, and pool the results. Returns what `evaluate_tagger` does.

    Folds are made of sentences, and copies of a sentence stay in one fold.
    """
    sentences = checked_sentences(examples)
    assigned = assign_folds(sentences, folds)
    if len(set(assigned)) < 2:
        raise ValueError("Cross-validation needs at least two folds, and two different sentences with entities.")
    pipeline = with_memory(pipeline)
    gold: list[Example] = []
    predictions = []
    for fold in sorted(set(assigned)):
        held_out = [sentence for sentence, own in zip(sentences, assigned, strict=True) if own == fold]
        tagger = pipeline.adapt([sentence for sentence, own in zip(sentences, assigned, strict=True) if own != fold])
        gold += held_out
        predictions += tagger([sentence.text for sentence in held_out])
    return score_predictions(gold, predictions)


def adapt_and_estimate(
    pipeline: Any, examples: Sequence[Example], *, folds: int = 5
) -> tuple[Any, dict[str, Any] | None]:
    """Return the adapted tagger and its cross-validated scores, from one pass through the encoder."""
    remembering = with_memory(pipeline)
    tagger = remembering.adapt(examples)
    tagger.word_encoder = pipeline.word_encoder
    facts = tagger.model.config.card["adaptation"]
    warn_of_scarce_types(facts["mentions"])
    if not folds:
        return tagger, None
    if len(set(assign_folds(checked_sentences(examples), folds))) < 2:
        logger.warning("There is no estimate of F1: it needs at least two different sentences with entities.")
        return tagger, None
    estimate = cross_validate(remembering, examples, folds=folds)
    facts["estimate"] = {name: estimate[name] for name in ("f1", "f1_interval")}
    return tagger, estimate


def warn_of_scarce_types(mentions: dict[str, int]) -> None:
    if scarce := [f"{quote(name)} ({count})" for name, count in mentions.items() if count < _ENOUGH_MENTIONS]:
        logger.warning(
            "Types with too few examples; label at least %d of each: %s", _ENOUGH_MENTIONS, ", ".join(scarce)
        )


def assign_folds(sentences: Sequence[Example], folds: int) -> list[int]:
    """Deal the sentences out in turn, rarest type first, so that each type is spread over the folds."""
    frequency = Counter(entity.type for sentence in sentences for entity in sentence.entities)
    digests = [sentence_digest(sentence.text) for sentence in sentences]
    types: defaultdict[str, set[tuple[int, str]]] = defaultdict(set)
    for digest, sentence in zip(digests, sentences, strict=True):
        types[digest].update((frequency[entity.type], entity.type) for entity in sentence.entities)
    order = sorted(types, key=lambda digest: (not types[digest], min(types[digest], default=()), digest))
    # Every fold gets a sentence with an entity, so that no training part is without one.
    folds = max(1, min(folds, sum(map(bool, types.values()))))
    assigned = {digest: index % folds for index, digest in enumerate(order)}
    return [assigned[digest] for digest in digests]


def with_memory(pipeline: Any) -> Any:
    """Return a copy whose taggers encode each sentence only once."""
    pipeline = copy.copy(pipeline)
    pipeline.word_encoder = RememberingEncoder(pipeline.word_encoder)
    return pipeline
