"""brat's standoff format: NAME.txt with NAME.ann beside it."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..records import RawSpan, SpanRecord
from ..report import Report, quote
from ..source import Source
from ..textfile import read_text

_TEXT_BOUND = re.compile(r"(T\S*)\s+(.+?) (-?\d{1,18} -?\d{1,18}(?:;-?\d{1,18} -?\d{1,18})*)(?:\t(.*)| (.*))?")
_EVENT = re.compile(r"E\S*\s+[^\t]*?:(T\S*)")


def recognises(source: Source) -> bool:
    return source.path.suffix == ".ann"


def annotations_of(path: Path) -> Path | None:
    if path.suffix == ".txt" and path.with_suffix(".ann").is_file():
        return path.with_suffix(".ann")
    return None


def companions(path: Path) -> list[Path]:
    return [path.with_suffix(".txt")] if path.suffix == ".ann" else []


def read(source: Source) -> Iterator[SpanRecord]:
    path, options, report = source.path, source.options, source.report
    text_path = path.with_suffix(".txt")
    if not text_path.is_file():
        report.fault("", f"its text, {text_path.name}, is missing.")
        return
    text = read_text(text_path, options.encoding, Report(str(text_path)))
    lines = [line for _, line in source.numbered_lines()]
    triggers = {match[1] for line in lines if (match := _EVENT.match(line))}
    spans = []
    for number, line in enumerate(lines, start=1):
        place = f"line {number}"
        if not line.strip():
            continue
        if line[0] in "REAMN#*":
            report.note("relations, events, attributes and notes skipped")
        elif (match := _TEXT_BOUND.fullmatch(line)) is None:
            report.fault(place, f"{quote(line)} is not like 'T1<tab>Type 0 5<tab>text'.")
            return
        elif match[1] in triggers:
            report.note("event triggers skipped", place)
        else:
            fragments = sorted((int(start), int(end)) for start, end in map(str.split, match[3].split(";")))
            quoted = match[4] or match[5]
            if len(fragments) > 1:
                report.note("discontinuous spans joined from the first part to the last", place)
                # The file quotes the parts alone. Where they are right, so is the whole; where not, the check fails.
                parts = "".join(text[start:end] for start, end in fragments)
                if quoted and "".join(quoted.split()) == "".join(parts.split()):
                    quoted = None
            spans.append(RawSpan(fragments[0][0], fragments[-1][1], match[2], quoted))
    yield SpanRecord("", text, spans)
