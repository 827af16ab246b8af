"""Cut labelled documents into the sentences that training uses. Imports no torch."""

import hashlib
from collections.abc import Iterable

from .text_example import Example
from .text_layout import CrossedBorders, crossed_borders, find_borders, split_at_borders

# The CRF's cost in time grows with its longest chain, so text without sentence ends is cut too.
_MAX_WORDS = 200


def labelled_sentences(examples: Iterable[Example]) -> list[Example]:
    """Split each example into words and sentences as tagging would, but never inside an entity."""
    examples = list(examples)
    crossed = crossed_borders(examples)
    return [sentence for example in examples for sentence in _cut(example.resplit(), crossed)]


def corpus_sentences(examples: Iterable[Example]) -> list[Example]:
    """The same for episodes, which are flat, and whose corpora have no layout."""
    return [sentence for example in examples for sentence in _cut(example.outermost().resplit(), None)]


def text_key(text: str) -> str:
    """Texts are the same if only white space differs, as it does between a raw and a tokenised copy."""
    return "".join(text.split())


def seeded_hash(text: str, seed: int) -> int:
    """Return a random number that is the same for the same text, wherever it stands in a file."""
    return int.from_bytes(hashlib.sha256(f"{seed} {text_key(text)}".encode("utf-8", "replace")).digest()[:8])


def sentence_digest(text: str) -> str:
    """Return 40 bits: enough to recognise a sentence, and too few to rebuild it."""
    return hashlib.sha256(text_key(text).encode("utf-8", "replace")).hexdigest()[:10]


def sentence_digests(sentences: Iterable[Example]) -> list[str]:
    return sorted({sentence_digest(sentence.text) for sentence in sentences})


def _cut(example: Example, crossed: CrossedBorders | None) -> list[Example]:
    borders = [] if crossed is None else find_borders(example.text)
    continues_entity = {index for start, end, _ in example.word_spans() for index in range(start + 1, end)}
    sentence_starts = {start for start, _ in split_at_borders(example.text, example.words, borders, crossed or {})}
    cuts = [0]
    for index in range(1, len(example.words)):
        if (index in sentence_starts or index - cuts[-1] >= _MAX_WORDS) and index not in continues_entity:
            cuts.append(index)
    if not example.words:
        return []
    only_borders = {border.word_range(example.words) for border in borders if border.kind in ("cell", "marker")}
    ranges = zip(cuts, [*cuts[1:], len(example.words)], strict=True)
    sections = ((words, example.section(*words)) for words in ranges)
    return [section for words, section in sections if section.entities or words not in only_borders]
