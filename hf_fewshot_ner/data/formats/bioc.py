"""BioC XML. Each passage is a record, or each of its sentences if it has them."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from ..records import RawSpan, SpanRecord
from ..report import BadRecord, Report, quote
from ..source import Source
from . import fields

_ROOT = re.compile(r"\s*(<\?.*?\?>\s*|<!.*?>\s*){0,9}+<collection[\s>]", re.DOTALL)


def recognises(source: Source) -> bool:
    return bool(_ROOT.match("".join(source.head[:20])))


def read(source: Source) -> Iterator[SpanRecord]:
    try:
        collection = ElementTree.fromstring(source.text().lstrip())
    except (ElementTree.ParseError, ValueError) as error:
        raise source.report.refuse(f"this is not valid XML: {error}.") from None
    for document in collection.iter("document"):
        name = f"document {quote(document.findtext('id'))}"
        if document.find("annotation") is not None:
            source.report.fault(name, "it has annotations outside its passages.")
        for number, passage in enumerate(document.findall("passage"), start=1):
            place = f"{name}, passage {number}"
            try:
                yield from _records(place, passage, source.report)
            except BadRecord as error:
                source.report.fault(place, error)
    if collection.find(".//relation") is not None:
        source.report.note("relations skipped")


def _records(place: str, passage: ElementTree.Element, report: Report) -> list[SpanRecord]:
    parts = [passage] if passage.findtext("text") else passage.findall("sentence")
    starts = [fields.offset(part.findtext("offset")) for part in parts]
    records = [SpanRecord(place, part.findtext("text") or "", []) for part in parts]
    for annotation in passage.iter("annotation"):
        span = _span(annotation, place, report)
        owners = [index for index, start in enumerate(starts) if start <= span.start]
        if not owners:
            raise BadRecord(f"the annotation at {span.start} lies before the passage's text.")
        origin = starts[owners[-1]]
        records[owners[-1]].spans.append(span._replace(start=span.start - origin, end=span.end - origin))
    return records


def _span(annotation: ElementTree.Element, place: str, report: Report) -> RawSpan:
    ranges = []
    for location in annotation.findall("location"):
        start = fields.offset(location.get("offset"))
        ranges.append((start, start + fields.offset(location.get("length"))))
    infons = {infon.get("key", ""): infon.text for infon in annotation.findall("infon")}
    name = fields.first(infons, ("type", *fields.TYPE))
    if not ranges or not isinstance(name, str):
        raise BadRecord(f"the annotation {quote(annotation.get('id'))} lacks its location or its type.")
    if len(ranges) == 1:
        return RawSpan(*ranges[0], name, annotation.findtext("text"))
    report.note("discontinuous spans joined from the first part to the last", place)
    return RawSpan(min(ranges)[0], max(ranges)[1], name)
