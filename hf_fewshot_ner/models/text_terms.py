"""Find a list's terms, or a pattern's matches, among the whole words of a text. Imports no torch."""

import functools
import math
import unicodedata
from collections.abc import Iterator, Sequence

import regex

from .text_words import LETTER, Offsets, split_words

_MAX_PATTERN_CHARACTERS = 10_000
# The library unrolls a counted repeat when it compiles one.
_MAX_REPEATS = 100_000
_PATTERN_SECONDS = 2.0
_PATTERN_SECONDS_PER_CHARACTER = 1e-5
_INSIDE_WORD = regex.compile(rf"(?<={LETTER}){LETTER}", regex.VERSION1)


def term_key(term: str) -> str:
    """Return the term's words joined by single spaces, so that spacing does not matter."""
    return " ".join(_composed(term[start:end]) for start, end in split_words(term))


class TermList:
    """Looks each word up once, so that a list's length costs no time."""

    def __init__(self, keys: Sequence[str]) -> None:
        self._spellings: dict[str, list[str]] = {}
        self._lengths: dict[str, set[int]] = {}
        for key in keys:
            folded = key.casefold()
            self._spellings.setdefault(folded, []).append(key)
            self._lengths.setdefault(folded.partition(" ")[0], set()).add(key.count(" ") + 1)

    def find(self, text: str, words: Sequence[Offsets]) -> Iterator[tuple[Offsets, bool]]:
        """Yield each match in any case, and whether its case leaves no doubt: "apple" may not be the listed "Apple"."""
        strings = [_composed(text[start:end]) for start, end in words]
        for first, string in enumerate(strings):
            for length in self._lengths.get(string.casefold(), ()):
                found = " ".join(strings[first : first + length])
                spellings = self._spellings.get(found.casefold())
                if spellings and first + length <= len(words):
                    is_sure = length > 1 or any(found in _forms(spelling) for spelling in spellings)
                    yield (words[first][0], words[first + length - 1][1]), is_sure


@functools.lru_cache(maxsize=64)
def term_list(lines: str) -> TermList:
    return TermList(lines.split("\n"))


@functools.lru_cache(maxsize=512)
def compile_pattern(pattern: str) -> regex.Pattern[str]:
    """Raise `ValueError` with the end of a sentence about the pattern."""
    counts = regex.findall(r"(\)?)\{(\d{1,20})", pattern)
    # Those of groups may lie inside each other, and then they multiply.
    repeats = math.prod(max(int(count), 1) for ends_group, count in counts if ends_group)
    repeats *= max((int(count) for ends_group, count in counts if not ends_group), default=1)
    if len(pattern) > _MAX_PATTERN_CHARACTERS or repeats > _MAX_REPEATS:
        raise ValueError(
            f"is too large: the limits are {_MAX_PATTERN_CHARACTERS:,} characters and {_MAX_REPEATS:,} repeats."
        )
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"is not a valid regular expression: {error}.") from None
    # With this at both ends, "mg|mgs" goes on to the choice that ends with the word.
    at_word_edge = r"(?!(?<=[\p{Latin}\p{N}])[\p{Latin}\p{N}])"
    line_end = "\n" if regex.compile(pattern).flags & regex.VERBOSE else ""
    return regex.compile(f"{at_word_edge}(?:{pattern}{line_end}){at_word_edge}", regex.MULTILINE)


def find_pattern(pattern: str, text: str) -> list[Offsets]:
    """Return the matches that start and end with a word, less any white space at their edges.

    Raises:
        TimeoutError: If the pattern backtracks without end.
    """
    seconds = _PATTERN_SECONDS + _PATTERN_SECONDS_PER_CHARACTER * len(text)
    found = []
    for match in compile_pattern(pattern).finditer(text, timeout=seconds):
        start = match.end() - len(match[0].lstrip())
        end = match.start() + len(match[0].rstrip())
        if start < end and not _INSIDE_WORD.match(text, start) and not _INSIDE_WORD.match(text, end):
            found.append((start, end))
    return found


def _composed(word: str) -> str:
    return word if word.isascii() else unicodedata.normalize("NFC", word).replace("’", "'")


def _forms(word: str) -> tuple[str, ...]:
    """A word may be written in capitals anywhere, and with one at the start of a sentence."""
    return word, word.upper(), word[0].upper() + word[1:]
