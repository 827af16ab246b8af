"""Gather unlabelled sentences, and keep labelled ones out of them. Imports no torch."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping

from ..models.example import Example
from ..models.sentences import labelled_sentences, text_key

logger = logging.getLogger(__name__)


def sentence_keys(examples: Iterable[Example]) -> set[str]:
    """Return a key for each sentence, whether the text is cut with its labels in mind or without."""
    examples = list(examples)
    bare = [Example.from_text(example.text) for example in examples]
    return {text_key(sentence.text) for sentence in labelled_sentences([*examples, *bare])}


def pool_sentences(
    texts: Iterable[str], excluded: Mapping[str, Iterable[Example]], limit: int | None = None
) -> list[Example]:
    """Return the texts' distinct sentences, reading no further than the limit needs.

    Args:
        excluded: Examples whose sentences are left out, under the names that the message gives them.
    """
    owners = {key: name for name, examples in excluded.items() for key in sentence_keys(examples)}
    pool: dict[str, Example] = {}
    left_out: Counter[str] = Counter()
    for sentence in (sentence for text in texts for sentence in labelled_sentences([Example.from_text(text)])):
        key = text_key(sentence.text)
        if key in owners:
            left_out[owners[key]] += 1
        elif key not in pool:
            if len(pool) == limit:
                logger.warning("The unlabelled text goes on past %d sentences. Only those are used.", limit)
                break
            pool[key] = sentence
    for name, count in left_out.items():
        logger.warning("Unlabelled sentences left out because they also occur in %s: %d", name, count)
    return list(pool.values())
