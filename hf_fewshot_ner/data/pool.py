"""Gather unlabelled sentences, and keep labelled ones out of them. Imports no torch."""

import heapq
import itertools
import logging
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from ..models.text_example import Example
from ..models.text_sentences import labelled_sentences, seeded_hash, text_key
from .corpus import Corpus
from .reading import read_examples
from .report import InputError

logger = logging.getLogger(__name__)

# A path; or any mix of texts, examples, records with a text, and `Path`s.
Texts = str | os.PathLike[str] | Iterable[object]

_FILE_NAME = re.compile(r"\S+\.(txt|md|jsonl?|[ct]sv|conll|parquet|xlsx|gz)")


def sentence_keys(examples: Iterable[Example]) -> set[str]:
    """Return a key for each sentence, whether the text is cut with its labels in mind or without."""
    examples = list(examples)
    bare = [Example.from_text(example.text) for example in examples]
    return {text_key(sentence.text) for sentence in labelled_sentences([*examples, *bare])}


def as_texts(source: Texts, read: Callable[[Path], Iterable[str]] | None = None) -> Iterator[str]:
    """Stream the texts. `read` gives those of a path, if not as `tag` would read them."""
    if isinstance(source, str | os.PathLike):
        source = [Path(source)]
    elif isinstance(source, list | tuple) and all(map(_names_a_file, source)):
        source = [Path(item) for item in source]
    for index, item in enumerate(source):
        if isinstance(item, os.PathLike):
            yield from read(Path(item)) if read else Corpus([Path(item)]).texts()
            continue
        text = item.get("text") if isinstance(item, Mapping) else getattr(item, "text", item)
        if not isinstance(text, str):
            raise TypeError(f"Input {index} is {type(item).__name__}, and should be a text or a record with one.")
        yield text


def texts_without_labels(path: Path) -> list[str]:
    """Return the texts of a file that may or may not be labelled, with any markup taken out."""
    try:
        return [example.text for example in read_examples(path)]
    except InputError as error:
        try:
            texts = list(Corpus([path]).texts())
        except InputError:
            raise error from None
        # Markup that could not be read would hide its sentences.
        if not texts or any("](" in text for text in texts):
            raise
        return texts


def _names_a_file(item: object) -> bool:
    """A list of such strings is one of paths. Then one that does not exist is an error, and not a sentence."""
    return isinstance(item, str) and (os.path.exists(item) or bool(_FILE_NAME.fullmatch(item)))  # noqa: PTH110


def pool_sentences(
    texts: Iterable[str],
    excluded: Mapping[str, Iterable[Example]],
    limit: int | None = None,
    *,
    seed: int | None = None,
) -> list[Example]:
    """Return the texts' distinct sentences.

    Args:
        excluded: Examples whose sentences are left out, under the names that the message gives them.
        limit: The most sentences. They are the first ones, or with a seed a random draw from all, in random order.
    """
    owners = {key: name for name, examples in excluded.items() for key in sentence_keys(examples)}
    left_out: Counter[str] = Counter()
    seen: set[int] = set()

    def ranked() -> Iterator[tuple[int, Example]]:
        for sentence in (sentence for text in texts for sentence in labelled_sentences([Example.from_text(text)])):
            rank = seeded_hash(sentence.text, seed or 0)
            if (key := text_key(sentence.text)) in owners:
                left_out[owners[key]] += 1
            elif rank not in seen:
                seen.add(rank)
                yield rank, sentence

    if seed is None:
        pool = list(itertools.islice(ranked(), limit and limit + 1))[:limit]
    else:
        pool = heapq.nsmallest(limit or sys.maxsize, ranked())
    if len(seen) > len(pool):
        which = "the first" if seed is None else "a random"
        logger.warning("The unlabelled text is over the limit on sentences. Only %s %d are used.", which, len(pool))
    for name, count in left_out.items():
        logger.warning("Unlabelled sentences left out because they also occur in %s: %d", name, count)
    return [sentence for _, sentence in pool]
