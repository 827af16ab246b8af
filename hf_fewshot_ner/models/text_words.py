"""Split text into words and sentences, blind to labels. Imports no torch."""

import itertools
from collections.abc import Container, Iterable, Sequence

import regex

Offsets = tuple[int, int]
# A sentence as an encoder reads it: see `spaced_words`.
Words = tuple[str, ...]

# Scripts that put no spaces between words, or attach particles to names. Each character is a word.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u30fc]"
LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_JOINER = r"[\u200c\u200d\u2060\u00ad]"
_WORD = regex.compile(
    rf"{LETTER}(?:{LETTER}++|\p{{M}}++|{_JOINER}++(?=[{LETTER}\p{{M}}]))*+|(?=[^\s\p{{Cc}}\p{{Cf}}])\X",
    regex.VERSION1,
)
_STOPS = frozenset(".!?…।؟")
_WIDE_STOPS = frozenset("。！？")
_CLOSERS = frozenset("\"'”’)]»」』")
_TITLES = frozenset(["Mrs", "Prof", "Gen", "Col", "Sgt", "Capt", "Rev", "Sen", "Gov", "Fig", "vs"])
_COMPANY_ENDINGS = frozenset(["Inc", "Ltd", "Corp", "Bros"])
_LAST_WORD_AND_STOP = regex.compile(r"(?r)(\w*)[.!?…।؟。！？]\W?$")


def split_words(text: str) -> tuple[Offsets, ...]:
    """Return each word's character offsets.

    A word is a run of letters and digits, or one other visible character with its combining marks.
    """
    return tuple(match.span() for match in _WORD.finditer(text))


def cut_words(words: Iterable[Offsets], cuts: Container[int]) -> tuple[Offsets, ...]:
    """Cut each word at those of the offsets that lie inside it."""
    pieces: list[Offsets] = []
    for start, end in words:
        inner_cuts = [cut for cut in range(start + 1, end) if cut in cuts]
        pieces += itertools.pairwise([start, *inner_cuts, end])
    return tuple(pieces)


def split_sentences(text: str, words: Sequence[Offsets]) -> list[Offsets]:
    """Return word ranges that tile the text. In doubt it does not cut: a missed cut costs less than a wrong one."""
    cuts = []
    for index, ((_, end), (start, _)) in enumerate(itertools.pairwise(words), start=1):
        is_mid_sentence = start - end < 2 and text[end - 1 : end].isalnum()  # which most are, and is quick to see
        if not is_mid_sentence and _starts_sentence(text, words, index):
            cuts.append(index)
    return list(zip([0, *cuts], [*cuts, len(words)], strict=True)) if words else []


def _starts_sentence(text: str, words: Sequence[Offsets], index: int) -> bool:
    def word(position: int) -> str:
        return text[slice(*words[position])] if position >= 0 else ""

    gap = text[words[index - 1][1] : words[index][0]]
    if gap.count("\n") > 1:
        return True
    stop = index - 2 if word(index - 1) in _CLOSERS else index - 1
    if word(stop) in _WIDE_STOPS:
        return word(index) not in _CLOSERS and word(index) not in _WIDE_STOPS
    if word(stop) not in _STOPS or not gap:
        return False
    before, first = word(stop - 1), word(index)[:1]
    return _is_capital(first) and not _leads_a_name(before) and before not in _COMPANY_ENDINGS


def ends_sentence(line: str, next_line: str) -> bool:
    """At the end of a line, even "Ltd." ends a sentence if a capital follows."""
    stop = _LAST_WORD_AND_STOP.match(line)
    return stop is not None and not _leads_a_name(stop[1]) and _is_capital(next_line.lstrip()[:1])


def _is_capital(character: str) -> bool:
    """A letter of a script with no case counts."""
    return character.isalpha() and not character.islower()


def _leads_a_name(word: str) -> bool:
    """Whether the word, before a full stop, is a title or an initial."""
    return word in _TITLES or (word.isalpha() and len(word) <= (2 if word.istitle() else 1))


def spaced_words(text: str, words: Sequence[Offsets]) -> list[str]:
    """Return the words as an encoder should see them: with a leading space, unless they continue a compound.

    "IL-2" stays glued, while "Paris," and "Paris ," come out alike, so a tagger that learned from a
    tokenised corpus reads raw text the same way.
    """
    strings = [text[start:end] for start, end in words]
    spaced = [" " + string for string in strings]
    last_letters = None
    for index, string in enumerate(strings):
        if index and words[index - 1][1] != words[index][0]:
            last_letters = None
        if string[:1].isalnum():
            if last_letters is not None:
                spaced[last_letters + 1 : index + 1] = strings[last_letters + 1 : index + 1]
            last_letters = index
    return spaced
