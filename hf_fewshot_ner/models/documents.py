"""A text on its way through the pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from .crf import Transitions
from .decoding import ScoredSpan
from .example import Entity, Example
from .subwords import Words
from .words import Offsets, spaced_words, split_sentences, split_words


@dataclass(frozen=True)
class Document:
    """The encoder reads each sentence alone, and the CRF reads them as one chain, so a wrong cut splits no entity.

    Attributes:
        words: The units that get a tag.
        sentences: What the encoder reads.
        owners: For pre-split input, which the splitter may cut finer: the word that each piece belongs to.
    """

    text: str
    words: tuple[Offsets, ...]
    sentences: list[Words]
    owners: list[int] | None = None

    @classmethod
    def from_text(cls, text: str) -> "Document":
        words = split_words(text)
        return cls(text, words, _sentences(text, words))

    @classmethod
    def from_words(cls, words: Sequence[str]) -> "Document":
        given = Example.from_words(words)
        pieces = given.resplit().words
        owners = [given.word_range(*piece)[0] for piece in pieces]
        return cls(given.text, given.words, _sentences(given.text, pieces), owners)

    def chain(self, emissions: Tensor, transitions: Transitions) -> Tensor:
        """Return emissions with one row for each word that has a visible character."""
        if self.owners is None or len(set(self.owners)) == len(self.owners):
            return emissions
        _, rows = torch.tensor(self.owners, device=emissions.device).unique_consecutive(return_inverse=True)
        continues = torch.nn.functional.pad(rows[1:] == rows[:-1], (1, 0))
        # A word's later pieces stay in whatever its first piece is in: `O`, or `I` of the same type.
        tags = torch.arange(emissions.shape[1], device=emissions.device)
        inside = tags + tags % 2
        staying = emissions[:, inside] + transitions.between[inside, inside].to(emissions)
        return emissions.new_zeros(int(rows[-1]) + 1, len(tags)).index_add_(
            0, rows, torch.where(continues[:, None], staying, emissions)
        )

    def word_spans(self, spans: list[ScoredSpan]) -> list[ScoredSpan]:
        """Map spans over the chain to spans over `words`."""
        if self.owners is None:
            return spans
        visible = list(dict.fromkeys(self.owners))
        return [span._replace(start=visible[span.start], end=visible[span.end - 1] + 1) for span in spans]

    def entity(self, span: ScoredSpan, types: Sequence[str]) -> dict[str, Any]:
        start, end = self.words[span.start][0], self.words[span.end - 1][1]
        return Entity(start, end, types[span.type_id]).to_dict(self.text) | {"score": span.score}


def _sentences(text: str, words: Sequence[Offsets]) -> list[Words]:
    return [tuple(spaced_words(text, words[first:last])) for first, last in split_sentences(text, words)]
