"""Typed labels: one text per line, with entities written as [text](Type)."""

import re
from collections.abc import Iterable, Iterator

from ..records import RawSpan, SpanRecord
from ..report import BadRecord, Report, quote

# A Markdown link is text, not an entity.
_TYPE = r"\((?![a-z]+://|www\.|mailto:)((?:[^()\[\]]|\([^()\[\]]*\))*)\)"
MARKUP = re.compile(r"\[((?:[^\[\]]|\[[^\[\]]*\](?!\())*)\]" + _TYPE)
_BROKEN_MARKUP = re.compile(r".{0,20}\]\((?![a-z]+://|www\.|mailto:).{0,20}")
_SPACED_MARKUP = re.compile(r"\[[^\[\]]+\] +\(([^()]+)\)")


def read_inline(lines: Iterable[str], report: Report) -> Iterator[SpanRecord]:
    numbered = [(f"line {number}", line.strip()) for number, line in enumerate(lines, start=1) if line.strip()]
    types = {match[2] for _, line in numbered for match in MARKUP.finditer(line)}
    for place, line in numbered:
        try:
            if slip := next((match for match in _SPACED_MARKUP.finditer(line) if match[1] in types), None):
                raise BadRecord(f"{quote(slip[0])} has a space between ] and (. Write [text](Type).")
            yield parse_inline(place, line)
        except BadRecord as error:
            report.fault(place, error)


def parse_inline(place: str, line: str) -> SpanRecord:
    pieces, spans, length, done = [], [], 0, 0
    for match in MARKUP.finditer(line):
        start = length + match.start() - done
        pieces += [line[done : match.start()], match[1]]
        length, done = start + len(match[1]), match.end()
        spans.append(RawSpan(start, length, match[2]))
    text = "".join(pieces) + line[done:]
    if "](" in text and (broken := _BROKEN_MARKUP.search(text)):
        raise BadRecord(f"the markup in {quote(broken[0])} is unclosed or nested. Write [text](Type).")
    return SpanRecord(place, text, spans, has_label_field=bool(spans))
