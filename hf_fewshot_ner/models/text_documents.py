"""A text on its way through the pipeline. Imports no torch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .text_example import Example
from .text_layout import Border, CrossedBorders, find_borders, split_at_borders
from .text_words import Offsets, Words, spaced_words, split_words


@dataclass(frozen=True)
class Document:
    """The encoder reads each sentence alone, and the CRF reads them as one chain, so a wrong cut splits no entity.

    Attributes:
        words: The units that get a tag.
        pieces: The words as the splitter cuts them, which in pre-split input may be finer.
        sentences: The pieces as the encoder reads them.
        borders: Where its layout ends an entity.
        owners: For pre-split input: the index in `words` of each piece.
    """

    text: str
    words: tuple[Offsets, ...]
    pieces: tuple[Offsets, ...]
    sentences: list[Words]
    borders: list[Border]
    owners: list[int] | None = None

    @classmethod
    def read(cls, text: str | Sequence[str], crossed: CrossedBorders | None) -> "Document":
        """Take a string or a list of words. With `crossed` as None, the layout is ignored."""
        if isinstance(text, str):
            return cls.from_pieces(text, split_words(text), crossed)
        given = Example.from_words(text)
        document = cls.from_pieces(given.text, given.resplit().words, crossed)
        owners = [given.word_range(*piece)[0] for piece in document.pieces]
        visible = {owner: index for index, owner in enumerate(dict.fromkeys(owners))}
        words = tuple(given.words[owner] for owner in visible)
        return replace(document, words=words, owners=[visible[owner] for owner in owners])

    @classmethod
    def from_pieces(cls, text: str, pieces: tuple[Offsets, ...], crossed: CrossedBorders | None) -> "Document":
        borders = [] if crossed is None else find_borders(text)
        ranges = split_at_borders(text, pieces, borders, crossed or {})
        sentences = [tuple(spaced_words(text, pieces[first:last])) for first, last in ranges]
        return cls(text, pieces, pieces, sentences, borders)
