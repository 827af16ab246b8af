"""Warnings about labels that read well but are probably wrong."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from ..models.text_example import Example
from ..models.text_sentences import labelled_sentences, sentence_digest
from .report import quote, quote_all

logger = logging.getLogger(__name__)

_MAX_COMPARED_WORDS = 8


def warn_of_similar_types(types: Iterable[str]) -> None:
    spellings = defaultdict(list)
    for name in sorted(types):
        spellings[re.sub(r"[\s_.,;:!?'\"-]", "", name.casefold())].append(name)
    for names in spellings.values():
        if len(names) > 1:
            logger.warning(
                "The types %s differ only by case or punctuation. Merge them with --rename OLD=NEW.", quote_all(names)
            )


def warn_of_inconsistent_labels(examples: Sequence[Example]) -> None:
    """Name the strings that are entities in some places and bare words in others."""
    labelled: dict[tuple[str, ...], str] = {}
    layouts = []
    for example in examples:
        words, is_free = example.word_strings, [True] * len(example.words)
        for start, end, name in [*example.entities, *((start, end, "") for start, end in example.unlabelled)]:
            first, last = example.word_range(start, end)
            is_free[first:last] = [False] * (last - first)
            if name and 0 < last - first <= _MAX_COMPARED_WORDS:
                labelled[tuple(words[first:last])] = name
        layouts.append((example, words, is_free))
    lengths = defaultdict(set)
    for mention in labelled:
        lengths[mention[0]].add(len(mention))

    missed: Counter[tuple[str, ...]] = Counter()
    places: dict[tuple[str, ...], str] = {}
    for example, words, is_free in layouts:
        for index, word in enumerate(words):
            for length in sorted(lengths.get(word, ())):
                mention = tuple(words[index : index + length])
                is_bare = mention in labelled and len(mention) == length and all(is_free[index : index + length])
                if is_bare and (example.labelled_types is None or labelled[mention] in example.labelled_types):
                    missed[mention] += 1
                    places.setdefault(mention, example.origin)
    if missed:
        cases = "; ".join(
            f"{quote(' '.join(mention))} is not at {places[mention]}" for mention, _ in missed.most_common(3)
        )
        logger.warning("Strings that are labelled in some places and not in others: %d (%s)", len(missed), cases)


def warn_of_shared_sentences(training_digests: Iterable[str], test: Iterable[Example]) -> None:
    seen = set(training_digests)
    sentences = labelled_sentences(example.with_entities(()) for example in test)
    shared = [sentence for sentence in sentences if sentence_digest(sentence.text) in seen]
    if shared:
        where = shared[0].origin or quote(shared[0].text)
        logger.warning(
            "Test sentences that also occur in training, which flatters the score: %d (first: %s)", len(shared), where
        )
