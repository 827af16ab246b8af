"""Entities as tags in running text: <PER>Ann</PER>, <ENAMEX TYPE="PER">Ann</ENAMEX> or <START:PER> Ann <END>."""

import html
import re
from collections.abc import Iterator

from ..records import RawSpan, SpanRecord
from ..report import BadRecord, quote
from ..source import Source
from . import conll

_TAG = re.compile(
    r"<START:(?P<opennlp>[^\s<>]+)> ?| ?(?P<end><END>)|<[?!][^<>]*>"
    r"|<(?P<slash>/?)(?P<name>[^\W\d][\w.:-]*+)(?P<attributes>(?:\s+[\w:-]+\s*=\s*(?:\"[^\"]*\"|'[^']*'|[^\s<>]+))*+)\s*(?P<empty>/?)>"
)
_TYPE_ATTRIBUTE = re.compile(r"""\b(?:type|label|category)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""", re.IGNORECASE)
_CHARACTER_REFERENCE = re.compile(r"&(?:[A-Za-z]+|#[0-9]{1,7}|#x[0-9A-Fa-f]{1,6});")
# These give a text its layout, and mark no entity.
_LAYOUT = re.compile(
    r"[abipsu]|br|hr|em|strong|span|div|sub|sup|code|h\d|[ou]l|li|t[rdh]|table|html|head|body"
    r"|doc(ument)?s?|text|sent(ence)?s?|par(a|agraph)?|line|corpus|root|data",
    re.IGNORECASE,
)


def recognises(source: Source) -> bool:
    """Some line must hold an entity among other words, which a file of settings in XML does not."""
    if conll.has_columns(source):
        return False
    for line in source.sample:
        try:
            record = _parse("", line.strip(), _has_type_attributes(line))
        except BadRecord:
            continue
        if any(span.end - span.start < len(record.text.strip()) for span in record.spans):
            return True
    return False


def read(source: Source) -> Iterator[SpanRecord]:
    lines = [(f"line {number}", line.strip()) for number, line in source.numbered_lines()]
    has_type_attributes = any(_has_type_attributes(line) for _, line in lines)
    for place, line in lines:
        if not _TAG.sub("", line).strip():
            continue
        try:
            yield _parse(place, line, has_type_attributes)
        except BadRecord as error:
            source.report.fault(place, error)


def _has_type_attributes(line: str) -> bool:
    return any(_type_attribute(tag) for tag in _TAG.finditer(line) if not _LAYOUT.fullmatch(tag["name"] or ""))


def _type_attribute(tag: re.Match[str]) -> str | None:
    match = _TYPE_ATTRIBUTE.search(tag["attributes"] or "")
    return _unescaped(match[match.lastindex or 0]) if match else None


def _parse(place: str, line: str, has_type_attributes: bool) -> SpanRecord:
    """In a file whose entities have a type attribute, every other element is layout."""
    text = ""
    spans = []
    open_tags: list[tuple[str, int, str]] = []  # the element's name, its start and its type
    done = 0
    for tag in _TAG.finditer(line):
        text += _unescaped(line[done : tag.start()])
        done = tag.end()
        element = "END" if tag["opennlp"] or tag["end"] else tag["name"]
        is_layout = not element or tag["empty"] or _LAYOUT.fullmatch(element)
        if is_layout:
            continue
        if not (tag["slash"] or tag["end"]):
            name = tag["opennlp"] or (_type_attribute(tag) if has_type_attributes else element)
            if name:
                open_tags.append((element, len(text), name))
        elif open_tags and open_tags[-1][0].lower() == element.lower():
            _, start, name = open_tags.pop()
            spans.append(RawSpan(start, len(text), name))
        elif not has_type_attributes:
            raise BadRecord(f"{quote(tag[0])} closes nothing that is open on its line.")
    if open_tags:
        raise BadRecord(f"the tag of type {quote(open_tags[-1][2])} is not closed on its line.")
    return SpanRecord(place, text + _unescaped(line[done:]), spans, has_label_field=bool(spans), has_exact_offsets=True)


def _unescaped(text: str) -> str:
    """`html.unescape` alone would also change "R&D&copy", which has no semicolon."""
    return _CHARACTER_REFERENCE.sub(lambda match: html.unescape(match[0]), text)
