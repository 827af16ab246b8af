"""CoNLL-U, with entities in the MISC column, such as name=B-PER."""

import re
from collections.abc import Iterator

import conllu
from conllu.exceptions import ParseException

from ...models.text_tags import OUTSIDE, split_tag
from ..records import TaggedRecord
from ..report import quote_all
from ..source import Source

_TOKEN_LINE = re.compile(r"\d+([-.]\d+)?(\t[^\t]+){9}")
_USUAL_KEYS = ("name", "ne", "ner", "entity")
# The other columns are not needed, and a fault in one should not matter.
_FIELDS = ("id", "form", "_1", "_2", "_3", "_4", "_5", "_6", "_7", "misc")


def recognises(source: Source) -> bool:
    """A bare tag in a column of its own is plain CoNLL."""
    rows = [line for line in source.sample if not line.startswith("#")]
    if not rows or not all(map(_TOKEN_LINE.fullmatch, rows[:20])):
        return False
    return not any(split_tag(cell)[0] for row in rows for cell in row.split("\t")[3:])


def read(source: Source) -> Iterator[TaggedRecord]:
    sentences = []
    for block in source.blocks():
        place = f"line {block[0][0]}"
        try:
            parsed = conllu.parse("\n".join(line for _, line in block), _FIELDS)
        except (ParseException, ValueError) as error:
            source.report.fault(place, f"this is not valid CoNLL-U: {error}")
        else:
            sentences += [(place, sentence) for sentence in parsed if sentence]
    key = _tag_key(source, [sentence for _, sentence in sentences]) if source.is_labelled else ""
    for place, sentence in sentences:
        words, tags = _surface_words(sentence, key)
        yield TaggedRecord(place, words, tags, text=sentence.metadata.get("text"))


def _tag_key(source: Source, sentences: list[conllu.TokenList]) -> str:
    entries = {entry for sentence in sentences for token in sentence for entry in (token.get("misc") or {}).items()}
    keys = sorted({key for key, value in entries if split_tag(value or "")[0]})
    if not keys:
        keys = sorted({key for key, value in entries if value == OUTSIDE and key.lower() in _USUAL_KEYS})
    wanted = source.options.label_column
    if wanted in {key for key, _ in entries}:
        return str(wanted)
    if len(keys) == 1:
        return keys[0]
    if keys:
        raise source.report.refuse(f"the keys {quote_all(keys)} of MISC all hold tags. Choose one with --label-column.")
    raise source.report.refuse("this is CoNLL-U, but its MISC column holds no entity tags, such as name=B-PER.")


def _surface_words(sentence: conllu.TokenList, key: str) -> tuple[list[str], list[str]]:
    """A contraction such as "zum" is one word, with the first tag that it or its parts have."""
    words: list[str] = []
    tags: list[str] = []
    last_part = 0
    for token in sentence:
        number = token["id"]
        tag = (token.get("misc") or {}).get(key) or OUTSIDE
        if isinstance(number, tuple) and number[1] == ".":  # an elided word
            continue
        if isinstance(number, int) and number <= last_part and tags:
            tags[-1] = tag if tags[-1] == OUTSIDE else tags[-1]
            continue
        if isinstance(number, tuple):
            last_part = number[2]
        words.append(token["form"])
        tags.append(tag)
    return words, tags
