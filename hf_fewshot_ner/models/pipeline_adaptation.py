"""Make a tagger from a user's types and examples. θ is never changed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import torch
from torch import Tensor

from .encoder_words import WordEncoder
from .head_base import Head, Phrase, Support
from .head_batches import make_batch
from .protocols import Model
from .text_example import Example
from .text_rules import judged_rules
from .text_sentences import sentence_digests
from .text_task import Task

AnyModel = TypeVar("AnyModel", bound=Model)


def adapt_model(model: AnyModel, encoder: WordEncoder, task: Task, *, steps: int | None = None) -> AnyModel:
    """Return a model for the task's types, which shares this one's weights."""
    task = task.learnable(reads_names=model.head.reads_names)
    model.head.check_task(task.mentions, without=task.rule_only_types)
    # Callers may have switched gradients off either way, and tensors made in inference mode cannot join a graph.
    with torch.inference_mode(False), torch.no_grad():
        encoder = encoder.remembering() if task.is_nested else encoder
        support = _encode(model, encoder, task)
        head = model.head.for_task(support, model.config)
        adapted = model.with_context(task.types, _fitted_context(head, support, model, steps), head)
    adapted = adapt_inner_level(adapted, encoder, task, steps=steps)
    record_task(adapted, task)
    return adapted


def adapt_inner_level(model: AnyModel, encoder: WordEncoder, task: Task, *, steps: int | None = None) -> AnyModel:
    """If the labels are nested, add a context for the entities that hold no other.

    Those that stand alone are among them, so it learns from every mention. Decoding keeps what lies in an outer one.
    """
    if not task.is_nested:
        return model
    innermost = [sentence.innermost() for sentence in task.training_sentences()]
    with torch.inference_mode(False), torch.no_grad():
        support = _encode(model, encoder, task, innermost)
        return model.with_inner_context(_fitted_context(model.head, support, model, steps))


def record_task(model: Model, task: Task) -> None:
    """Write into the config what the model has learned from, in place of what was known of its last context."""
    config = model.config
    task = task.learnable(reads_names=model.head.reads_names)
    config.facts.pop("training", None)
    config.facts["adaptation"] = {"sentences": len(task.sentences), "mentions": task.mentions}
    config.type_descriptions = {
        name: own.description for name, own in task.definitions.items() if own.description
    } or None
    config.set_rules_and_borders(judged_rules(task.definitions, task.training_sentences()), task.crossed_borders)
    config.score_calibration = None
    config.sentence_digests = sentence_digests(task.sentences)


def encode_phrases(encoder: WordEncoder, phrases: Sequence[Phrase]) -> list[Tensor]:
    """Return [layers, hidden] for each phrase."""
    encoded = encoder([phrase.words for phrase in phrases])
    return [features[phrase.own].mean(0) for phrase, features in zip(phrases, encoded, strict=True)]


def _fitted_context(head: Head, support: Support, model: Model, steps: int | None) -> Tensor:
    if support.batch is None and not head.reads_names:  # every type is found by rules alone
        return next(head.parameters()).new_zeros(1, *head.context_shape(len(support.mentions)))
    context = head.fit_context(support, model.config, steps)
    if not context.isfinite().all():
        raise FloatingPointError(
            "Adaptation gave values that are not finite. The checkpoint is damaged, "
            "or its encoder overflows at this precision."
        )
    return context


def _encode(model: Model, encoder: WordEncoder, task: Task, sentences: list[Example] | None = None) -> Support:
    head = model.head
    weight = next(head.parameters())

    def by_type(phrases: list[list[Phrase]]) -> list[Tensor]:
        every_phrase = [phrase for own in phrases for phrase in own]
        features = weight.new_zeros(0, len(model.config.encoder_layers), model.config.encoder_width)
        if every_phrase:
            features = torch.stack(encode_phrases(encoder, every_phrase)).to(weight)
        return list(features.split([len(own) for own in phrases]))

    names = by_type([head.type_phrases(name, own.description, model.config) for name, own in task.definitions.items()])
    # Terms stand in only for a missing name, since beside one they cost precision.
    pairs = zip(task.definitions.values(), names, strict=True)
    terms = by_type([[] if len(name) else head.term_phrases(own.terms) for own, name in pairs])
    batch = None
    if sentences := sentences or task.training_sentences():
        batch = make_batch([sentences], [task.types], encoder([sentence.encoder_words for sentence in sentences]))
        batch = replace(batch, features=batch.features.to(weight))
    return Support(batch, list(task.mentions.values()), names, terms)
