"""Records as a file states them, before any check or repair."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..models.text_words import Offsets


class RawSpan(NamedTuple):
    start: int
    end: int
    type: str
    # The span's text, where the file repeats it.
    quote: str | None = None
    is_predicted: bool = False


class RawString(NamedTuple):
    """A mention with no offsets."""

    text: str
    type: str


@dataclass
class SpanRecord:
    """Text with character spans, or with strings to find. `words` is set where the file is pre-split."""

    place: str
    text: str
    spans: list[RawSpan]
    words: tuple[Offsets, ...] | None = None
    strings: list[RawString] = field(default_factory=list)
    unlabelled: tuple[Offsets, ...] = ()
    labelled_types: frozenset[str] | None = None
    # Whether a labelling tool may have written the same text once for each annotator.
    is_annotators_version: bool = False
    has_label_field: bool = True
    # Whether the reader counted the offsets, so that they are in code points.
    has_exact_offsets: bool = False


@dataclass
class TaggedRecord:
    """Words with one tag each. `word_places` locates each word where words have lines of their own."""

    place: str
    words: list[str]
    tags: list[str]
    word_places: Sequence[int] = field(default=())
    text: str | None = None
    # A second column, for entities inside others.
    inner_tags: Sequence[str] = ()

    def place_of(self, word: int) -> str:
        return f"{self.place.rpartition(' ')[0]} {self.word_places[word]}" if self.word_places else self.place


Record = SpanRecord | TaggedRecord
