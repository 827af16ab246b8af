"""Find the entities that a record gives as strings, with no offsets, as language models write them."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence

from ..models.text_words import Offsets, split_words
from .records import RawSpan, SpanRecord
from .report import Report, quote


def locate_strings(record: SpanRecord, report: Report) -> list[RawSpan]:
    """Label every occurrence as whole words. A string's case is ignored only if it is not found otherwise."""
    if not record.strings:
        return []
    exact = WordIndex(record.text, _composed)
    caseless = WordIndex(record.text, lambda word: _composed(word).casefold())
    spans = []
    for string, name in dict.fromkeys(record.strings):
        found = exact.find(string) or caseless.find(string)
        if not found:
            report.note(
                "strings left out for not being in their text as whole words", f"{record.place}: {quote(string)}"
            )
        spans += [RawSpan(start, end, name) for start, end in found]
    return sorted(spans)


def occurs(string: str, text: str) -> bool:
    return bool(WordIndex(text, str.casefold).find(string))


class WordIndex:
    """A text's words in some normal form, so that spacing makes no difference to what is found."""

    def __init__(self, text: str, normalise: Callable[[str], str]) -> None:
        self._normalise = normalise
        self._offsets = split_words(text)
        self._words = self._normal_words(text, self._offsets)
        self._places = defaultdict(list)
        for index, word in enumerate(self._words):
            self._places[word].append(index)

    def find(self, string: str) -> list[Offsets]:
        wanted = self._normal_words(string, split_words(string))
        found = []
        for first in self._places.get(wanted[0], ()) if wanted else ():
            if self._words[first : first + len(wanted)] == wanted:
                found.append((self._offsets[first][0], self._offsets[first + len(wanted) - 1][1]))
        return found

    def _normal_words(self, text: str, offsets: Sequence[Offsets]) -> list[str]:
        return [self._normalise(text[start:end]) for start, end in offsets]


def _composed(word: str) -> str:
    return unicodedata.normalize("NFC", word)
