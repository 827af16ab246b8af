"""PubTator: a title and an abstract, and then one line for each mention."""

import itertools
import re
from collections.abc import Iterator

from ..records import RawSpan, SpanRecord
from ..report import BadRecord, Report, quote
from ..source import Source

_TEXT_LINE = re.compile(r"([^\s|]+)\|([ta])\|(.*)")
_MENTION = re.compile(r"[^\t]+\t(\d{1,18})\t(\d{1,18})\t([^\t]*)\t([^\t]+)")
_RELATION = re.compile(r"[^\t]+\t[^\t\d][^\t]*\t")
_DOCUMENT_ID = re.compile(r"[^\t|]*")


def recognises(source: Source) -> bool:
    matches = [_TEXT_LINE.fullmatch(line) for line in source.sample[:2]]
    if not matches or not matches[0] or matches[0][2] != "t":
        return False
    return len(matches) == 1 or source.sample[1].startswith((f"{matches[0][1]}|a|", f"{matches[0][1]}\t"))


def read(source: Source) -> Iterator[SpanRecord]:
    for block in source.blocks():
        # Some files have no blank line between their documents.
        for _, group in itertools.groupby(block, lambda numbered: _DOCUMENT_ID.findall(numbered[1])[0]):
            lines = list(group)
            place = f"line {lines[0][0]}"
            try:
                yield _document(place, [line for _, line in lines], source.report)
            except BadRecord as error:
                source.report.fault(place, error)


def _document(place: str, lines: list[str], report: Report) -> SpanRecord:
    parts, spans = [], []
    for line in lines:
        if text := _TEXT_LINE.fullmatch(line):
            parts.append(text[3])
        elif mention := _MENTION.match(line):
            spans.append(RawSpan(int(mention[1]), int(mention[2]), mention[4], mention[3]))
        elif _RELATION.match(line):
            report.note("relations skipped")
        else:
            raise BadRecord(f"{quote(line)} is not a title, an abstract, a mention or a relation.")
    if not parts:
        raise BadRecord("these mentions have no title or abstract.")
    return SpanRecord(place, " ".join(filter(None, parts)), spans)
