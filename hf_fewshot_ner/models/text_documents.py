"""A text on its way through the pipeline. Imports no torch."""

from collections.abc import Sequence
from dataclasses import dataclass

from .text_example import Example, TaggedEntity
from .text_tags import ScoredSpan
from .text_words import Offsets, Words, spaced_words, split_sentences, split_words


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

    def word_spans(self, spans: list[ScoredSpan]) -> list[ScoredSpan]:
        """Map spans over the chain to spans over `words`."""
        if self.owners is None:
            return spans
        visible = list(dict.fromkeys(self.owners))
        return [span._replace(start=visible[span.start], end=visible[span.end - 1] + 1) for span in spans]

    def entity(self, span: ScoredSpan, types: Sequence[str]) -> TaggedEntity:
        start, end = self.words[span.start][0], self.words[span.end - 1][1]
        name = types[span.type_id]
        return {"entity_group": name, "word": self.text[start:end], "start": start, "end": end, "score": span.score}


def _sentences(text: str, words: Sequence[Offsets]) -> list[Words]:
    return [tuple(spaced_words(text, words[first:last])) for first, last in split_sentences(text, words)]
