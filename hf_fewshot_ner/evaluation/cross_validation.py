"""Estimate a tagger's F1 from its own examples."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..data.report import quote
from ..models.pipeline_ner import NerPipeline
from ..models.text_example import Example, ExampleLike, count_mentions
from ..models.text_rules import describe_rules
from ..models.text_sentences import sentence_digest
from ..models.text_task import Task
from ..models.text_types import Types
from .scoring import Scores, score_predictions

logger = logging.getLogger(__name__)

_ENOUGH_MENTIONS = 5


class Fold(NamedTuple):
    """Labelled sentences to learn from, and others to score the result on."""

    train: list[Example]
    held_out: list[Example]


def cross_validate(
    pipeline: NerPipeline, examples: Iterable[ExampleLike], *, types: Types | None = None, folds: int = 5
) -> Scores:
    """Adapt on all folds but one, tag that one, and pool the results.

    Args:
        pipeline: What to adapt, such as a starter.
        examples: As `adapt` takes them. Folds are made of sentences, and copies of a sentence stay in one fold.
        types: As `adapt` takes them.
        folds: The most folds.

    Returns:
        What `evaluate_tagger` does.

    Raises:
        ValueError: Unless there are two folds, and two different sentences with entities.
    """
    task = Task.from_input(examples, types)
    splits = split_folds(task.training_sentences(), folds)
    if not splits:
        raise ValueError("Cross-validation needs at least two folds, and two different sentences with entities.")
    pipeline = pipeline.derive(remembers=True)
    gold: list[Example] = []
    predictions = []
    for train, held_out in splits:
        tagger = pipeline.adapt(train, types=task.types_for(train, reads_names=pipeline.model.head.reads_names))
        gold += held_out
        predictions += tagger([sentence.text for sentence in held_out])
    return score_predictions(gold, predictions)


def adapt_and_estimate(
    pipeline: NerPipeline, examples: Sequence[Example], *, types: Types | None = None, folds: int = 5
) -> tuple[NerPipeline, Scores | None]:
    """Return the adapted tagger and its cross-validated scores, from one pass through the encoder."""
    task = Task.from_input(examples, types)
    remembering = pipeline.derive(remembers=True)
    tagger = remembering.adapt(examples, types=types).derive(remembers=False)
    report_evidence(task, tagger)
    if not folds or not task.sentences:
        return tagger, None
    if not split_folds(task.sentences, folds):
        logger.warning("There is no estimate of F1: it needs at least two different sentences with entities.")
        return tagger, None
    scores = cross_validate(remembering, examples, types=types, folds=folds)
    tagger.model.config.facts["adaptation"]["estimate"] = {"f1": scores["f1"], "f1_interval": scores["f1_interval"]}
    return tagger, scores


def report_evidence(task: Task, tagger: NerPipeline) -> None:
    """Say how each rule did on the labels, and which of the other types have too few of them."""
    rules = tagger.model.config.rules or {}
    for line in describe_rules(rules):
        logger.info("%s", line)
    mentions = {name: count for name, count in task.mentions.items() if name not in rules}
    scarce = [f"{quote(name)} ({count})" for name, count in mentions.items() if count < _ENOUGH_MENTIONS]
    if scarce and any(mentions.values()):
        logger.warning(
            "Types with too few examples; label at least %d of each: %s", _ENOUGH_MENTIONS, ", ".join(scarce)
        )


def split_folds(sentences: Sequence[Example], folds: int) -> list[Fold]:
    """Return no folds if the sentences are too few for two. The first holds out the rarest type's first mention."""
    assigned = assign_folds(sentences, folds)
    if not any(assigned):
        return []
    splits = [Fold([], []) for _ in range(max(assigned) + 1)]
    for sentence, own_fold in zip(sentences, assigned, strict=True):
        for index, split in enumerate(splits):
            (split.held_out if index == own_fold else split.train).append(sentence)
    return splits


def assign_folds(sentences: Sequence[Example], folds: int) -> list[int]:
    """Deal the sentences out in turn, rarest type first, so that each type is spread over the folds."""
    frequency = count_mentions(sentences)
    digests = [sentence_digest(sentence.text) for sentence in sentences]
    types: defaultdict[str, set[tuple[int, str]]] = defaultdict(set)
    for digest, sentence in zip(digests, sentences, strict=True):
        types[digest].update((frequency[entity.type], entity.type) for entity in sentence.all_entities)
    order = sorted(types, key=lambda digest: (not types[digest], min(types[digest], default=()), digest))
    # Every fold gets a sentence with an entity, so that no training part is without one.
    with_entities = sum(map(bool, types.values()))
    folds = max(1, min(folds, with_entities))
    assigned = {digest: index % folds for index, digest in enumerate(order)}
    return [assigned[digest] for digest in digests]
