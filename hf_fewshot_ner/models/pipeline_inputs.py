"""Check what the pipeline is called with, and read it ahead in groups. Imports no torch."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeGuard

# A string, or a list of words.
Text = str | Sequence[str]

# Enough to sort into batches of similar length, and few enough to stream.
GROUP_TEXTS = 1024
_GROUP_CHARACTERS = 150_000


def check_texts(inputs: object) -> None:
    is_iterable = hasattr(inputs, "__iter__") or hasattr(inputs, "__getitem__")
    if isinstance(inputs, Mapping | bytes) or hasattr(inputs, "column_names") or not is_iterable:
        raise TypeError(
            f"Expected a text, or several, but got {type(inputs).__name__}. From a dataset, pass one column."
        )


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
