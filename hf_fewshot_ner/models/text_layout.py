"""Find the places in a document's layout where an entity ends. Imports no torch."""

import itertools
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import regex

from .text_example import Example
from .text_words import Offsets, ends_sentence, split_sentences

# For each type, the kinds of border that its labelled mentions cross.
CrossedBorders = Mapping[str, Collection[str]]

_LONGEST_WORD = 48
_BORDERS = regex.compile(
    r"(?P<paragraph>\n[^\S\n]*+\n\s*+|[\f\u2029])"
    r"|(?P<cell>\t++|[|\u2500-\u257f]++|(?<=\S) {3,}+(?=\S))"
    r"|(?P<symbol>(?![©®™])(?=[\p{Extended_Pictographic}\p{Regional_Indicator}•‣⁃◦\u25a0-\u25ff\u2700-\u27bf])\X)"
    rf"|(?<![\p{{Latin}}\d])(?P<long_word>[\p{{Latin}}\d]{{{_LONGEST_WORD + 1},}}+)"
)
_LINE = regex.compile(r"[^\n\r\u2028]++")
_MARKER = regex.compile(r"\s*+(?P<marker>[-–*+>•‣⁃◦▪●·]|#{1,6}|(?P<number>\(?(?:\d{1,2}|[a-z])[.)]))[ \t]")
_FIELD = regex.compile(r"\s*+[*_]*+\p{Lu}[\w ./#-]{0,30}(?P<colon>:)(?:\s|$|\*)")
_LETTERS = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|\p{L}++")
_STOP = regex.compile(r"[.!?]\W?(?:\s|$)|[。！？]")
# Names hold these, so they are no sign of prose.
_CONNECTIVES = frozenset(["of", "and", "the", "for", "de", "del", "la", "du", "van", "von", "der", "und", "y", "et"])
# These keep the encoder's input whole. The others also cut it.
_INLINE_KINDS = ("colon", "symbol", "long_word")

_NEARBY_LINES = 3
_LEAST_PROSE_SHARE = 0.25
_PROSE_WIDTH = 40
_SENTENCE_WORDS = 10
_FULL_LINE_SHARE = 0.75


class Border(NamedTuple):
    """Characters that no entity holds or spans. It may be empty.

    Attributes:
        kind: "paragraph", "line", "cell", "marker" (of a list's item or a heading), "colon" (after the name of a
            form's field), "symbol" or "long_word".
    """

    start: int
    end: int
    kind: str

    def word_range(self, words: Sequence[Offsets]) -> Offsets | None:
        """Return the range of the words inside it, which may be empty, or None if it lies within a word."""
        first = bisect_left(words, self.start, key=lambda word: word[0])
        if first and words[first - 1][1] > self.start:
            return None
        return first, max(first, bisect_right(words, self.end, key=lambda word: word[1]))


def find_borders(text: str) -> list[Border]:
    borders = []
    for match in _BORDERS.finditer(text):
        if match["long_word"]:  # it may be an entity of its own, as a hash is
            borders += [Border(edge, edge, "long_word") for edge in match.span()]
        else:
            borders.append(Border(match.start(), match.end(), str(match.lastgroup)))
    for lines in _paragraphs(text):
        borders += _line_borders(lines)
    return borders


def crossed_borders(examples: Iterable[Example]) -> dict[str, list[str]]:
    """Return the defaults that these labels overrule."""
    crossed = defaultdict(set)
    for example in examples:
        entities = example.entities
        for border in find_borders(example.text) if entities else ():
            first = bisect_right(entities, border.start, key=lambda entity: entity.end)
            last = bisect_left(entities, border.end, key=lambda entity: entity.start)
            for entity in entities[first:last]:
                crossed[entity.type].add(border.kind)
    return {name: sorted(crossed[name]) for name in sorted(crossed)}


def split_at_borders(
    text: str, words: Sequence[Offsets], borders: Iterable[Border], crossed: CrossedBorders
) -> list[Offsets]:
    """Return word ranges that tile the text: its sentences, cut again at each border that no type crosses."""
    uncut = {*_INLINE_KINDS, *(kind for kinds in crossed.values() for kind in kinds)}
    cuts = {edge for sentence in split_sentences(text, words) for edge in sentence}
    for border in borders:
        if border.kind not in uncut:
            cuts.update(border.word_range(words) or ())
    edges = sorted(cuts)
    return list(itertools.pairwise(edges))


class _Line(NamedTuple):
    start: int
    text: str


def _paragraphs(text: str) -> Iterator[list[_Line]]:
    lines: list[_Line] = []
    end = 0
    for match in _LINE.finditer(text):
        if match[0].isspace():
            continue
        if text.count("\n", end, match.start()) > 1:
            yield lines
            lines = []
        lines.append(_Line(match.start(), match[0].rstrip()))
        end = match.end()
    yield lines


def _line_borders(lines: list[_Line]) -> Iterator[Border]:
    for index, line in enumerate(lines):
        nearby = [other.text for other in lines[max(index - _NEARBY_LINES, 0) : index + _NEARBY_LINES]]
        is_among_items = _is_item(line.text) and sum(map(_is_item, nearby)) > 1
        if index:
            previous = lines[index - 1]
            if not is_among_items and _is_wrapped(previous.text, line.text, nearby):
                continue
            yield Border(previous.start + len(previous.text), line.start, "line")
        if is_among_items and (field := _FIELD.match(line.text)):
            # A short value needs its field's name as context. A sentence reads better alone, as a cell does.
            kind = "cell" if len(line.text[field.end() :].split()) >= _SENTENCE_WORDS else "colon"
            yield Border(line.start + field.start("colon"), line.start + field.end("colon"), kind)
        marker = _MARKER.match(line.text)
        if marker and (is_among_items or not marker["number"]):  # alone, "1." may start a name or a date
            yield Border(line.start + marker.start("marker"), line.start + marker.end("marker"), "marker")


def _is_item(line: str) -> bool:
    return bool(_MARKER.match(line) or _FIELD.match(line))


def _is_wrapped(before: str, after: str, nearby: Sequence[str]) -> bool:
    """Whether the second line goes on with a sentence that the first had no room for."""
    is_heading = before.lstrip().startswith("# ") or before.lstrip().startswith("##")
    if is_heading or before.endswith((":", "|")) or "\t" in before or ends_sentence(before, after):
        return False
    if _count_prose_words(f"{before} {after}") >= 2 and _STOP.search(after):
        return True
    width = max(map(len, nearby))
    next_word = after.split()[0]
    is_full = len(before) + 1 + len(next_word) > _FULL_LINE_SHARE * width
    return is_full and _is_prose(nearby, width)


def _is_prose(lines: Sequence[str], width: int) -> bool:
    text = " ".join(lines)
    words = len(_LETTERS.findall(text))
    if _count_prose_words(text) < max(2, _LEAST_PROSE_SHARE * words):
        return False
    # A list of things in lower case has short lines, no capitals and no full stop.
    has_phrases = words >= 3 * len(lines) and not text.islower()
    return width >= _PROSE_WIDTH or has_phrases or bool(_STOP.search(text))


def _count_prose_words(text: str) -> int:
    return sum(not word[0].isupper() and word not in _CONNECTIVES for word in _LETTERS.findall(text))
