"""Typed markup: one text on each line, with entities written as [text](Type)."""

import logging
import re
from collections.abc import Iterator, Sequence

from ...models.text_example import Example
from ..nesting import walk
from ..records import RawSpan, SpanRecord
from ..report import BadRecord, quote
from ..source import Source
from . import conll

logger = logging.getLogger(__name__)

# Backslashes are ordinary text until this line, since files from before it have them in paths and formulas.
ESCAPES_LINE = r"<!-- Below, \n is a line break, and a backslash makes a bracket or a backslash plain text. -->"

_LINK = r"[a-z]+://|www\.|mailto:"  # a Markdown link is text, not an entity
_TYPE = rf"\]\((?!{_LINK})(?P<type>(?:[^()\[\]]|\([^()\[\]]*\))*+)\)"
MARKUP = re.compile(rf"\[(?:[^\[\]]|\[[^\[\]]*\](?!\())*+{_TYPE}")
_ESCAPE = r"\\(?:u[0-9a-f]{4}|[nrt\\\[\]()])"
_BRACKETS = rf"\[|{_TYPE}|(?P<broken>\]\((?!{_LINK}))|\]"
_TOKENS = {False: re.compile(_BRACKETS), True: re.compile(rf"(?P<escape>{_ESCAPE})|{_BRACKETS}")}
_SPACED_MARKUP = re.compile(r"\[[^\[\]]+\] +\(([^()]+)\)")
_NAMED_ESCAPES = {"\n": "n", "\r": "r", "\t": "t", "\\": "\\", "[": "[", "]": "]"}
_UNESCAPED = {letter: character for character, letter in _NAMED_ESCAPES.items()}
_UNPRINTABLE = r"\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff"
_NEEDS_ESCAPE = re.compile(rf"[\[\]\\{_UNPRINTABLE}]")
_SENTENCE = re.compile(r"\w[^|<]*[.!?]")


def recognises(source: Source) -> bool:
    if ESCAPES_LINE in source.sample:
        return True
    marked = sum(bool(MARKUP.search(line)) for line in source.sample)
    if not marked or source.suffix in (".csv", ".tsv") or _starts_with_header(source):
        return False
    return 2 * marked > len(source.sample) or not conll.has_columns(source)


def _starts_with_header(source: Source) -> bool:
    """A table may hold markup in its column of texts."""
    first = source.sample[0]
    return bool(
        re.search(r"(^|[,;\t|])\W?(text|sentence)\W?($|[,;\t|])", first, re.I) and re.fullmatch(r"[^\[.]+", first)
    )


def read(source: Source) -> Iterator[SpanRecord]:
    lines = [(f"line {number}", line.strip()) for number, line in source.numbered_lines() if line.strip()]
    types = {match["type"] for _, line in lines for match in MARKUP.finditer(line)}
    has_escapes = False
    for place, line in lines:
        if line == ESCAPES_LINE:
            has_escapes = True
            continue
        try:
            for slip in _SPACED_MARKUP.finditer(line):
                if slip[1] in types and not (has_escapes and "\\]" in slip[0]):
                    raise BadRecord(f"{quote(slip[0])} has a space between ] and (. Write [text](Type).")
            record = parse(place, line, has_escapes=has_escapes)
            record.has_label_field |= has_escapes
            yield record
        except BadRecord as error:
            source.report.fault(place, error)


def parse(place: str, line: str, *, has_escapes: bool = False) -> SpanRecord:
    """Entities may be nested, and so may brackets that are only text."""
    pieces: list[str] = []
    open_brackets: list[int] = []
    entities = []  # (first piece, piece after the last, type)
    done = 0
    for token in _TOKENS[has_escapes].finditer(line):
        pieces.append(line[done : token.start()])
        done = token.end()
        if token["broken"] or (token["type"] is not None and not open_brackets):
            shown = line[max(token.start() - 20, 0) : token.end() + 20]
            raise BadRecord(f"the markup in {quote(shown, 60)} is unclosed. Write [text](Type).")
        if token["type"] is not None:
            first = open_brackets.pop()
            pieces[first] = ""
            entities.append((first, len(pieces), _unescaped(token["type"]) if has_escapes else token["type"]))
            continue
        if token[0] == "[":
            open_brackets.append(len(pieces))
        elif token[0] == "]" and open_brackets:
            open_brackets.pop()
        pieces.append(_unescaped(token[0]))
    pieces.append(line[done:])
    edges = [0]
    for piece in pieces:
        edges.append(edges[-1] + len(piece))
    spans = [RawSpan(edges[first], edges[last], name) for first, last, name in sorted(entities)]
    return SpanRecord(place, "".join(pieces), spans, has_label_field=bool(spans), has_exact_offsets=True)


def _unescaped(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        code = match[0][1:]
        return chr(int(code[1:], 16)) if len(code) > 1 else _UNESCAPED.get(code, code)

    return re.sub(_ESCAPE, character, text)


def write(examples: Sequence[Example]) -> Iterator[str]:
    if any(example.labelled_types is not None or example.unlabelled for example in examples):
        logger.warning("Typed markup cannot mark words or types as unlabelled. JSON Lines can.")
    # The line also shows what the file is, where its other lines might not.
    is_plain = [example.entities or _SENTENCE.fullmatch(example.text) for example in examples]
    is_evident = all(is_plain) and any(example.entities for example in examples[:100])
    return map(LineWriter(starts_with_escapes=not is_evident).lines, examples)


class LineWriter:
    """Writes examples one by one, with `ESCAPES_LINE` before the first that needs it."""

    def __init__(self, *, starts_with_escapes: bool = False) -> None:
        self._starts_with_escapes = starts_with_escapes
        self._has_escapes = False

    def lines(self, example: Example) -> str:
        if not example.text:
            logger.warning("A record with no text is left out, since markup cannot hold it.")
            return ""
        line = _line(example)
        if self._has_escapes or not (self._starts_with_escapes or "\\" in line):
            return f"{line}\n"
        self._has_escapes = True
        return f"{ESCAPES_LINE}\n{line}\n"


def _line(example: Example) -> str:
    line = ""
    entities = example.all_entities
    for text, opens, closes in walk(example.text, entities):
        line += _escaped(text)
        if opens is not None:
            line += "["
        if closes is not None:
            line += f"]({_escaped_type(entities[closes].type)})"
    # White space at either end would be lost on reading, and these starts would be taken for other formats.
    return re.sub(r'^[\s{<#"]|\s$', _as_code, line)


def _escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda match: "\\" + _NAMED_ESCAPES.get(match[0], _as_code(match)[1:]), text)


def _escaped_type(name: str) -> str:
    return re.sub(rf"[\[\]()\\{_UNPRINTABLE}]|^(?=({_LINK})).", _as_code, name)


def _as_code(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"
