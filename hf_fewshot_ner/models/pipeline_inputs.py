"""Check what the pipeline is called with, and read it ahead in groups. Imports no torch."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeGuard

from .forwarded import Forwarded
from .text_example import Example, TaggedEntity, as_entity

# A string, or a list of words.
Text = str | Sequence[str]
GroupTagger = Callable[[list[Text]], list[list[TaggedEntity]]]

# Enough to sort into batches of similar length, and few enough to stream.
GROUP_TEXTS = 1024
_GROUP_CHARACTERS = 150_000
# The stock pipeline's options for what a tagger always does: whole entities, from whole documents.
_STOCK_OPTIONS = ("aggregation_strategy", "grouped_entities", "stride", "num_workers")
_DECODING_OPTIONS = ("threshold", "ignore_labels")


def map_texts(
    tag: GroupTagger, inputs: Text | Iterable[Text], *, is_split_into_words: bool, batch_size: int | None
) -> Forwarded:
    """Return one text's entities, or a list or a generator of them, as the inputs are."""
    _check_texts(inputs)
    if isinstance(inputs, str) or (is_split_into_words and is_words(inputs)):
        return tag([inputs])[0]
    results = itertools.chain.from_iterable(map(tag, in_groups(inputs, batch_size or GROUP_TEXTS)))
    return list(results) if hasattr(inputs, "__len__") else (entities for entities in results)


def map_words(tag: GroupTagger, words: Sequence[str] | Sequence[Sequence[str]]) -> list[str] | list[list[str]]:
    """Return the IOB2 tags of one list of words, or of several."""
    if isinstance(words, str):
        raise TypeError("tag_words takes a list of words. For a string, call the pipeline itself.")
    is_single = is_words(words)
    tags = []
    for group in in_groups([words] if is_single else words):
        for text, entities in zip(group, tag(group), strict=True):
            example = Example.from_text(text) if isinstance(text, str) else Example.from_words(text)
            tags.append(example.with_entities(map(as_entity, entities)).tags())
    return tags[0] if is_single else tags


def _check_texts(inputs: object) -> None:
    is_iterable = hasattr(inputs, "__iter__") or hasattr(inputs, "__getitem__")
    if isinstance(inputs, Mapping | bytes) or hasattr(inputs, "column_names") or not is_iterable:
        raise TypeError(
            f"Expected a text, or several, but got {type(inputs).__name__}. From a dataset, pass one column."
        )


def decoding_options(options: Mapping[str, Forwarded]) -> dict[str, Forwarded]:
    if unknown := options.keys() - {*_DECODING_OPTIONS, *_STOCK_OPTIONS}:
        raise TypeError(f"A tagger has no option {min(unknown)!r}.")
    return {name: options[name] for name in _DECODING_OPTIONS if options.get(name) is not None}


def checked_threshold(threshold: float) -> float:
    if not 0 <= threshold <= 1:
        raise ValueError(f"The threshold is a probability from 0 to 1, not {threshold}.")
    return float(threshold)


def is_words(value: object) -> TypeGuard[Sequence[str]]:
    return isinstance(value, list | tuple) and all(isinstance(word, str) for word in value)


def in_groups(texts: Iterable[object], most: int = GROUP_TEXTS) -> Iterator[list[Text]]:
    group: list[Text] = []
    size = 0
    for index, text in enumerate(texts):
        if hasattr(text, "tolist"):
            text = text.tolist()
        if isinstance(text, str):
            size += len(text)
        elif is_words(text):
            size += sum(map(len, text))
        else:
            raise TypeError(f"Input {index} is {type(text).__name__}, and should be a string or a list of words.")
        group.append(text)
        if len(group) >= most or size >= _GROUP_CHARACTERS:
            yield group
            group, size = [], 0
    if group:
        yield group
