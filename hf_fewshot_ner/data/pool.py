"""Gather unlabelled sentences, and keep labelled ones out of them. Imports no torch."""

import heapq
import itertools
import logging
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ..models.example import Example
from ..models.sentences import labelled_sentences, text_key
from .corpus import Corpus
from .splits import seeded_hash

logger = logging.getLogger(__name__)


def sentence_keys(examples: Iterable[Example]) -> set[str]:
    """Return a key for each sentence, whether the text is cut with its labels in mind or without."""
    examples = list(examples)
    bare = [Example.from_text(example.text) for example in examples]
    return {text_key(sentence.text) for sentence in labelled_sentences([*examples, *bare])}


def as_texts(source: Any) -> Iterator[str]:
    """Stream from a path, or from any mix of texts, examples, records with a text, and `Path`s."""
    if isinstance(source, str | os.PathLike):
        source = [Path(source)]
    for index, item in enumerate(source):
        if isinstance(item, os.PathLike):
            yield from Corpus([Path(item)]).texts()
            continue
        text = item.get("text") if isinstance(item, Mapping) else getattr(item, "text", item)
        if not isinstance(text, str):
            raise TypeError(f"Input {index} is {type(item).__name__}, and should be a text or a record with one.")
        yield text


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
