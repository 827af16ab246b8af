"""Draw the passages to label from a text of any size, in bounded memory. Imports no torch."""

import heapq
import itertools
import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..data.corpus import Document
from ..data.segments import caption
from ..models.text_example import Example
from ..models.text_sentences import labelled_sentences, seeded_hash

logger = logging.getLogger(__name__)

# Some thousands of sentences, which is days of labelling.
_MOST_CHARACTERS = 600_000
_CONTEXT_CHARACTERS = 240
# Up to a blank line, or up to a line that ends a sentence once the block is long.
_BLOCK_END = re.compile(r"\n\s*\n|(?<=\w{4}[.!?])\r?\n")
_LONG_BLOCK_CHARACTERS = 2000


@dataclass(frozen=True)
class Passage:
    """A sentence, or a line of a form or a list, with the text around it."""

    sentence: Example
    before: str = ""
    after: str = ""
    place: str = ""


class _Block(NamedTuple):
    text: str
    before: str
    after: str
    place: str


def passage_id(text: str) -> str:
    """The same for texts that differ only in white space."""
    return f"{seeded_hash(text, 0):016x}"


def draw_passages(documents: Iterable[Document], seed: int) -> dict[str, Passage]:
    """Return distinct passages by their ids, in random order. Only the blocks that are drawn are split into words."""
    kept: list[tuple[int, _Block]] = []
    ranks: set[int] = set()
    size = 0
    is_sample = False
    for block in _blocks(documents):
        rank = seeded_hash(block.text, seed)
        if rank in ranks or (is_sample and rank < kept[0][0]):
            continue
        heapq.heappush(kept, (rank, block))
        ranks.add(rank)
        size += len(block.text)
        while size - len(kept[0][1].text) > _MOST_CHARACTERS:
            dropped_rank, dropped = heapq.heappop(kept)
            ranks.remove(dropped_rank)
            size -= len(dropped.text)
            is_sample = True
    passages = [passage for _, block in sorted(kept) for passage in _passages(block)]
    passages.sort(key=lambda passage: seeded_hash(passage.sentence.text, seed + 1))
    if is_sample:
        logger.info("The text is large, so the passages come from a random draw of %d.", len(passages))
    return {passage_id(passage.sentence.text): passage for passage in passages}


def _blocks(documents: Iterable[Document]) -> Iterator[_Block]:
    previous = None
    for document, following in itertools.pairwise(itertools.chain(documents, [None])):
        assert document is not None
        text = document["text"]
        before, after = _neighbour(previous, document), _neighbour(following, document)
        for start, end in _block_ranges(text):
            yield _Block(
                text[start:end],
                _last(f"{before}\n" * bool(before) + text[max(start - _CONTEXT_CHARACTERS, 0) : start]),
                _first(text[end : end + _CONTEXT_CHARACTERS] + f"\n{after}" * bool(after)),
                caption(document),
            )
        previous = document


def _neighbour(other: Document | None, document: Document) -> str:
    """The next or the last line of a plain text is a document of its own, but it is still the context."""
    if other is None or "line" not in other or other.get("source") != document.get("source"):
        return ""
    return other["text"]


def _block_ranges(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for gap in _BLOCK_END.finditer(text):
        if gap[0].count("\n") > 1 or gap.start() - start > _LONG_BLOCK_CHARACTERS:
            yield start, gap.start()
            start = gap.end()
    yield start, len(text)


def _passages(block: _Block) -> Iterator[Passage]:
    end = 0
    for sentence in labelled_sentences([Example.from_text(block.text)]):
        start = block.text.index(sentence.text, end)
        end = start + len(sentence.text)
        if any(map(str.isalnum, sentence.text)):
            before = _last(block.before + block.text[max(start - _CONTEXT_CHARACTERS, 0) : start])
            after = _first(block.text[end : end + _CONTEXT_CHARACTERS] + block.after)
            yield Passage(sentence, before, after, block.place)


def _first(text: str) -> str:
    return text[:_CONTEXT_CHARACTERS]


def _last(text: str) -> str:
    return text[-_CONTEXT_CHARACTERS:]
