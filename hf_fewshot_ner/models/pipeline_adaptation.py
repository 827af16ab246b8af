"""Make a tagger from a user's types and examples. θ is never changed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import torch
from torch import Tensor

from .encoder_words import WordEncoder
from .head_base import Head, Phrase, Support
from .head_batches import EncodedBatch, make_batch
from .protocols import Model
from .text_example import Example, ExampleLike, as_examples, count_mentions, entity_types
from .text_sentences import labelled_sentences, sentence_digests
from .text_types import Types, name_words, type_descriptions

AnyModel = TypeVar("AnyModel", bound=Model)


@dataclass(frozen=True)
class Task:
    """What a user wants tagged.

    Attributes:
        sentences: The labelled sentences, in a fixed order. There may be none.
        descriptions: Every type, in the order of its name, with its description or an empty string.
    """

    sentences: list[Example]
    descriptions: dict[str, str]

    @classmethod
    def from_input(cls, examples: Iterable[ExampleLike], types: Types | None = None) -> "Task":
        """The task's types are those that are named and those that the examples hold."""
        sentences = labelled_sentences(as_examples(examples, "adapt"))
        # In a fixed order, even the rounding is the same however the examples came.
        sentences.sort(key=lambda sentence: (sentence.text, sentence.entities, sentence.unlabelled))
        labelled = entity_types(sentences)
        named = type_descriptions(types)
        if not labelled and not named:
            raise ValueError(
                "The examples hold no entity, so there is nothing to learn. Label a mention, or name the types."
            )
        _refuse_second_spellings(named, labelled)
        return cls(sentences, {name: named.get(name, "") for name in sorted({*labelled, *named})})

    @property
    def types(self) -> list[str]:
        return list(self.descriptions)

    @property
    def mentions(self) -> dict[str, int]:
        counts = count_mentions(self.sentences)
        return {name: counts[name] for name in self.types}

    def types_for(self, head: Head, sentences: Iterable[Example]) -> dict[str, str]:
        """Return the types, with their descriptions, that this head can learn from a part of the sentences."""
        labelled = entity_types(sentences)
        return {
            name: description
            for name, description in self.descriptions.items()
            if name in labelled or (head.reads_names and (description or name_words(name)))
        }

    def training_sentences(self) -> list[Example]:
        """A type that has no example may not have been looked for, so the sentences do not teach that it is absent."""
        labelled = frozenset(entity_types(self.sentences))
        if len(labelled) == len(self.types):
            return self.sentences
        return [
            replace(sentence, labelled_types=labelled) if sentence.labelled_types is None else sentence
            for sentence in self.sentences
        ]


def adapt_model(model: AnyModel, encoder: WordEncoder, task: Task, *, steps: int | None = None) -> AnyModel:
    """Return a model for the task's types, which shares this one's weights."""
    model.head.check_task(task.mentions)
    _require_evidence(task)
    # Callers may have switched gradients off either way, and tensors made in inference mode cannot join a graph.
    with torch.inference_mode(False), torch.no_grad():
        support = _encode(model, encoder, task)
        head = model.head.for_task(support, model.config)
        context = head.fit_context(support, model.config, steps)
    if not context.isfinite().all():
        raise FloatingPointError(
            "Adaptation gave values that are not finite. The checkpoint is damaged, "
            "or its encoder overflows at this precision."
        )
    adapted = model.with_context(task.types, context, head)
    record_task(adapted, task)
    return adapted


def record_task(model: Model, task: Task) -> None:
    """Write into the config what the model has learned from, in place of what was known of its last context."""
    config = model.config
    config.facts.pop("training", None)
    config.facts["adaptation"] = {"sentences": len(task.sentences), "mentions": task.mentions}
    config.type_descriptions = {name: text for name, text in task.descriptions.items() if text} or None
    config.score_calibration = None
    config.sentence_digests = sentence_digests(task.sentences)


def encode_phrases(encoder: WordEncoder, phrases: Sequence[Phrase]) -> list[Tensor]:
    """Return [layers, hidden] for each phrase."""
    encoded = encoder([phrase.words for phrase in phrases])
    return [features[phrase.own].mean(0) for phrase, features in zip(phrases, encoded, strict=True)]


def _encode(model: Model, encoder: WordEncoder, task: Task) -> Support:
    weight = next(model.head.parameters())
    phrases = [model.head.type_phrases(name, text, model.config) for name, text in task.descriptions.items()]
    every_phrase = [phrase for own in phrases for phrase in own]
    features = weight.new_zeros(0, len(model.config.encoder_layers), model.config.encoder_width)
    if every_phrase:
        features = torch.stack(encode_phrases(encoder, every_phrase)).to(weight)
    by_type = features.split([len(own) for own in phrases])
    return Support(_encode_sentences(encoder, task, weight), list(task.mentions.values()), list(by_type))


def _encode_sentences(encoder: WordEncoder, task: Task, like: Tensor) -> EncodedBatch | None:
    if not task.sentences:
        return None
    features = encoder([sentence.encoder_words for sentence in task.sentences])
    batch = make_batch([task.training_sentences()], [task.types], features)
    return replace(batch, features=batch.features.to(like))


def _require_evidence(task: Task) -> None:
    for name, count in task.mentions.items():
        if not (count or name_words(name) or task.descriptions[name]):
            raise ValueError(
                f"The type {name!r} has no example and no description, and its name is only a code. "
                "Give it a plain name, a description or an example."
            )


def _refuse_second_spellings(named: Mapping[str, str], labelled: Sequence[str]) -> None:
    spellings = {name.casefold(): name for name in labelled}
    for name in named:
        other = spellings.setdefault(name.casefold(), name)
        if other != name and name not in labelled:
            raise ValueError(f"The types {name!r} and {other!r} differ only by case. Spell them alike.")
