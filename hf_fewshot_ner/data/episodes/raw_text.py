"""Make a corpus's tidy, pre-split sentences look like the text that users have."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...models.text_example import Entity, Example

_CASES: dict[Callable[[str], str], float] = {str: 0.89, str.lower: 0.08, str.upper: 0.015, str.title: 0.015}
_NATURAL_SPACING_SHARE = 0.5
_LOOSE_SPACING_SHARE = 0.15
_ORNAMENT_SHARE = 0.04
_LINE_BREAK_SHARE = 0.04
_LONGEST_JOINED = 40
_BULLETS = ("•", "-", "*", "–", "▪", "→", "✓", "#", ">", "|")
_EMOJI = ("🎉", "👍", "😀", "🔥", "✅", "❤", "🚀", "📌", "🙏", "⭐", "💊", "📍")
_JOINING_MARKS = frozenset("-'’/_")
_MARKS_IN_NUMBERS = frozenset(".,:")


@dataclass
class _Word:
    text: str
    space_before: str
    # The type of the entity that the word is in, and whether the entity starts here.
    type: str | None = None
    begins: bool = False


def as_raw_text(groups: Sequence[Sequence[Example]], rng: random.Random) -> list[list[Example]]:
    """Vary the sentences' spacing, case, ornaments and line breaks. One writer's habits hold in all the groups."""
    (change_case,) = rng.choices(list(_CASES), list(_CASES.values()))
    spacing = rng.random()
    results = []
    for sentences in groups:
        lines = [_words(sentence) for sentence in sentences]
        for words in lines:
            if spacing < _NATURAL_SPACING_SHARE:
                _close_up(words)
            elif spacing > 1 - _LOOSE_SPACING_SHARE:
                _spread_out(words)
            if rng.random() < _ORNAMENT_SHARE:
                _add_ornament(words, rng)
        results.append([_example(words, change_case) for words in _with_line_breaks(lines, rng)])
    return results


def _words(sentence: Example) -> list[_Word]:
    words = []
    previous_end = 0
    for start, end in sentence.words:
        words.append(_Word(sentence.text[start:end], sentence.text[previous_end:start]))
        previous_end = end
    for first, last, name in sentence.word_spans():
        words[first].begins = True
        for word in words[first:last]:
            word.type = name
    return words


def _example(words: list[_Word], change_case: Callable[[str], str]) -> Example:
    text = ""
    offsets = []
    entities: list[Entity] = []
    for word in words:
        text += word.space_before
        start = len(text)
        text += change_case(word.text)
        offsets.append((start, len(text)))
        if word.type and word.begins:
            entities.append(Entity(start, len(text), word.type))
        elif word.type:
            entities[-1] = entities[-1]._replace(end=len(text))
    return Example(text, tuple(offsets), tuple(entities))


def _close_up(words: list[_Word]) -> None:
    """Turn "IL - 2", "it 's" and "7 : 45" back into what people type."""
    for before, mark, after in zip(words, words[1:], words[2:], strict=False):
        is_in_word = mark.text in _JOINING_MARKS and before.text.isalnum() and after.text.isalnum()
        is_in_number = mark.text in _MARKS_IN_NUMBERS and before.text.isdigit() and after.text.isdigit()
        if is_in_word or is_in_number:
            mark.space_before = after.space_before = ""


def _spread_out(words: list[_Word]) -> None:
    for word in words[1:]:
        word.space_before = " "


def _add_ornament(words: list[_Word], rng: random.Random) -> None:
    """Put a bullet at the start, or an emoji before an entity or at either end."""
    if rng.random() < 0.5:
        place, ornament = 0, rng.choice(_BULLETS)
    else:
        places = [0, len(words), *(index for index, word in enumerate(words) if word.begins)]
        place, ornament = rng.choice(places), rng.choice(_EMOJI)
    if place < len(words):
        words[place].space_before = " "
    words.insert(place, _Word(ornament, " "))


def _with_line_breaks(lines: list[list[_Word]], rng: random.Random) -> list[list[_Word]]:
    """Now and then, let a line with no full stop run into the next, as in a list or a form."""
    joined: list[list[_Word]] = []
    for words in lines:
        if joined and len(joined[-1]) + len(words) <= _LONGEST_JOINED and rng.random() < _LINE_BREAK_SHARE:
            if joined[-1][-1].text == "." and joined[-1][-1].type is None:
                joined[-1].pop()
            words[0].space_before = "\n"
            joined[-1] += words
        else:
            joined.append(words)
    return joined
