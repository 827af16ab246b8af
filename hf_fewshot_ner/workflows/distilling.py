"""`distill`: train a small tagger on a big one's soft labels (Hinton et al. 2015), within a time budget."""

import logging
import os
import random
import time
from collections.abc import Iterable
from dataclasses import replace

import torch
from torch import Tensor

from ..backends.loading import load_any
from ..data.pool import Texts, as_texts, pool_sentences
from ..data.report import quote_all
from ..models.crf import labels_to_allowed
from ..models.head_batches import label_ids
from ..models.pipeline_adaptation import adapt_inner_level
from ..models.pipeline_ner import NerPipeline
from ..models.text_example import Example, ExampleLike, as_entity, as_examples, count_mentions, entity_types
from ..models.text_rules import saved_definitions
from ..models.text_sentences import labelled_sentences, sentence_digests
from ..models.text_task import Task
from ..self_training.weak_labels import Guess, guess_labels
from ..training.supervised import FineTuning
from .distill_report import comparison_facts
from .tuning import tuned_copy

logger = logging.getLogger(__name__)

# The adapter's rate is that of the starters' own training.
_ADAPTER_TUNING = FineTuning(epochs=20, batch_size=16, learning_rate=6e-4, head_learning_rate=1e-3)
_ENCODER_TUNING = replace(_ADAPTER_TUNING, learning_rate=1e-4)
_GOLD_REPEATS = 3
_FIRST_CONTEXT_SENTENCES = 200
_FIRST_CONTEXT_STEPS = 15

_POOL_SENTENCES_PER_MINUTE = 5000
_LEAST_POOL_SENTENCES = 50
_MOST_HELD_OUT_SENTENCES = 200
_SENTENCES_PER_READ = 128
_TEACHERS_SHARE = 0.4


def distill(
    teacher: NerPipeline,
    unlabeled: Texts,
    examples: Iterable[ExampleLike] = (),
    *,
    student: NerPipeline | str | os.PathLike[str] = "starter-small",
    minutes: float = 10,
    seed: int = 0,
) -> NerPipeline:
    """Make a small tagger that tags as a big one does.

    Args:
        teacher: A tagger. The student gets its types, rules and threshold.
        unlabeled: Texts like those to be tagged, or the path of a file or folder of them. Thousands of sentences do.
        examples: Labelled sentences, as `adapt` takes them, for the student to learn too.
        student: What to train. It is left unchanged.
        minutes: About the most time to take.
        seed: For the order of the text.

    Returns:
        The tagger. `model.config.card["training"]` says how it compares with the teacher on held-out text.

    Raises:
        ValueError: If the text is too little or has no entity, or the examples have types that the teacher lacks.
    """
    if not minutes > 0:
        raise ValueError(f"minutes must be above 0, not {minutes}.")
    started = time.monotonic()
    types = teacher.model.require_types()
    gold = labelled_sentences(as_examples(examples, "distill"))
    if unknown := sorted(set(entity_types(gold)) - set(types)):
        raise ValueError(f"The examples have types that the teacher lacks: {quote_all(unknown)}.")
    held_out, pool = _split_pool(unlabeled, gold, minutes, seed)
    base = _trainable(student, teacher)
    base.word_encoder.warn_of_unknown_text([sentence.encoder_words for sentence in pool])

    guesses = _ask_teacher(teacher, pool, started + _TEACHERS_SHARE * 60 * minutes)
    weak = [guess.labelled("outside", 0.0) for guess in guesses]
    if not count_mentions(weak):
        raise ValueError("The teacher finds no entity in the text, so there is nothing to learn from it.")
    gold_labels = [_with_gold(guess) for guess in guess_labels(teacher, gold, is_soft=True)]
    soft_labels = [guess.soft_labels for guess in guesses if guess.soft_labels is not None]
    teachers_seconds = time.monotonic() - started

    first = _first_student(base, teacher, gold + _with_every_type(weak))
    settings = replace(_ENCODER_TUNING if base.model.adapter is None else _ADAPTER_TUNING, seed=seed)
    comparing_seconds = 1.5 * teachers_seconds * len(held_out) / len(guesses)
    seconds = 60 * minutes - (time.monotonic() - started) - comparing_seconds
    tuned = tuned_copy(first, weak + gold * _GOLD_REPEATS, settings, seconds, soft_labels + gold_labels * _GOLD_REPEATS)

    tagger = _like_teacher(tuned, teacher, gold, pool)
    tagger.model.config.facts["training"] = comparison_facts(teacher, tagger, held_out, len(weak))
    return tagger


def _split_pool(
    unlabeled: Texts, gold: list[Example], minutes: float, seed: int
) -> tuple[list[Example], list[Example]]:
    limit = max(1000, round(_POOL_SENTENCES_PER_MINUTE * minutes))
    pool = pool_sentences(as_texts(unlabeled), {"the examples": gold}, limit)
    if len(pool) < _LEAST_POOL_SENTENCES:
        raise ValueError(
            f"Distilling needs at least {_LEAST_POOL_SENTENCES} sentences of text, and there are {len(pool)}."
        )
    random.Random(seed).shuffle(pool)
    count = min(len(pool) // 10, _MOST_HELD_OUT_SENTENCES)
    return pool[:count], pool[count:]


def _trainable(student: NerPipeline | str | os.PathLike[str], teacher: NerPipeline) -> NerPipeline:
    base = load_any(student, device=teacher.device) if isinstance(student, str | os.PathLike) else student
    if base.model.config.onnx_encoder or not base.model.head.scales_to_many_examples:
        raise ValueError("The student must be a starter or a bare encoder, and not an export.")
    return base


def _ask_teacher(teacher: NerPipeline, pool: list[Example], deadline: float) -> list[Guess]:
    guesses: list[Guess] = []
    while len(guesses) < len(pool) and (not guesses or time.monotonic() < deadline):
        guesses += guess_labels(teacher, pool[len(guesses) : len(guesses) + _SENTENCES_PER_READ], is_soft=True)
    logger.info("The teacher labelled %d of %d sentences.", len(guesses), len(pool))
    return guesses


def _with_gold(guess: Guess) -> Tensor:
    """Return a labelled sentence's soft labels. The teacher speaks only where its labels say nothing."""
    assert guess.soft_labels is not None
    sentence, soft_labels = guess.sentence, guess.soft_labels.float()
    labels = torch.from_numpy(label_ids(sentence, guess.types))
    allowed = labels_to_allowed(labels, soft_labels.shape[1])
    if sentence.labelled_types is not None:
        is_unsought = torch.tensor([name not in sentence.labelled_types for name in guess.types])
        allowed[:, 1:] |= is_unsought.repeat_interleave(2) & (labels == 0)[:, None]
    return torch.nn.functional.normalize((soft_labels + 1e-4) * allowed, p=1, dim=1).half()


def _with_every_type(weak: list[Example]) -> list[Example]:
    """Return the first sentences, and later ones for any type that those lack."""
    chosen = weak[:_FIRST_CONTEXT_SENTENCES]
    seen = set(entity_types(chosen))
    for sentence in weak[_FIRST_CONTEXT_SENTENCES:]:
        if not seen.issuperset(entity_types([sentence])):
            chosen.append(sentence)
            seen.update(entity_types([sentence]))
    return chosen


def _first_student(base: NerPipeline, teacher: NerPipeline, sentences: list[Example]) -> NerPipeline:
    """Adapt to hard labels, for a context to start from. Its types are in the teacher's order."""
    config = teacher.model.config
    definitions = saved_definitions(teacher.entity_types, config.type_descriptions, config.rules)
    flat = [sentence.outermost() for sentence in sentences]
    student = base.adapt(flat, types=definitions, steps=_FIRST_CONTEXT_STEPS)
    assert student.entity_types == teacher.entity_types
    return student


def _like_teacher(student: NerPipeline, teacher: NerPipeline, gold: list[Example], pool: list[Example]) -> NerPipeline:
    """Give the student all that soft labels do not carry."""
    config = teacher.model.config
    model = student.model.derive(
        rules=config.rules,
        crossed_borders=config.crossed_borders,
        threshold=config.threshold,
        score_calibration=config.score_calibration,
        sentence_digests=sorted({*teacher.sentence_digests, *sentence_digests(gold)}),
    )
    model.config.facts.pop("adaptation")
    if config.is_nested:
        sample = pool[: 2 * _FIRST_CONTEXT_SENTENCES]
        found = teacher([sentence.text for sentence in sample], threshold=0)
        nested = [each.with_entities(map(as_entity, own)) for each, own in zip(sample, found, strict=True)]
        task = Task(gold + nested, saved_definitions(teacher.entity_types, config.type_descriptions, None), {})
        model = adapt_inner_level(model, student.word_encoder, task)
    return student.derive(model)
