"""Work out how a file counts its offsets, once for the whole file, and turn them into code points."""

import itertools
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..models.text_words import split_words
from .records import RawSpan, SpanRecord
from .report import BadRecord, Report, quote

_UNITS: dict[str, Callable[[str], int]] = {
    "": lambda character: 1,
    "count UTF-16 units": lambda character: 1 + (character > "\uffff"),
    "count a letter and its accent as one": lambda character: not unicodedata.combining(character),
    "count bytes": lambda character: len(character.encode("utf-8", "replace")),
}
# What a line end looks like in the text, and how much more than that the file counts for it.
_LINE_ENDS = {
    "": (r"(?!)", 0),
    "count CRLF as one character": (r"(?<=\r)\n", -1),
    "count line ends as CRLF": (r"(?<!\r)\n", 1),
}
_MOST_RECORDS_COMPARED = 300


class Habit(NamedTuple):
    """A way of counting. The first in `_HABITS` is ours."""

    is_inclusive: bool
    unit: str
    line_end: str

    def __str__(self) -> str:
        return " and ".join(filter(None, [self.unit, self.line_end, "include the last character" * self.is_inclusive]))

    def corrected(self, record: SpanRecord) -> list[RawSpan]:
        spans = [span._replace(end=span.end + self.is_inclusive) for span in record.spans]
        if not (self.unit or self.line_end) or _counts_alike(record.text):
            return spans
        pattern, extra = _LINE_ENDS[self.line_end]
        widths = list(map(_UNITS[self.unit], record.text))
        for match in re.finditer(pattern, record.text):
            widths[match.start()] += extra
        edges = [0, *itertools.accumulate(widths)]
        return [span._replace(start=_code_point(edges, span.start), end=_code_point(edges, span.end)) for span in spans]


_HABITS = [Habit(*choice) for choice in itertools.product((False, True), _UNITS, _LINE_ENDS)]


def find_habit(records: Sequence[SpanRecord], span_end: str | None) -> Habit:
    """Return the habit that fits the most records, and of equals the plainest.

    The quoted texts show how a file counts. Without them, the words' edges do.
    """
    habits = [habit for habit in _HABITS if span_end is None or habit.is_inclusive == (span_end == "inclusive")]
    telling = [record for record in records if _can_tell(record)]
    misfits = (record for record in telling if not _fits(record, habits[0]))
    misfits_seen = list(itertools.islice(misfits, _MOST_RECORDS_COMPARED))
    if span_end is None and not any(map(_is_quoted, misfits_seen)):
        habits = [habit for habit in habits if not habit.is_inclusive]
    helpful = [habit for habit in habits[1:] if any(_fits(record, habit) for record in misfits_seen)]
    if not helpful:
        return habits[0]
    return max([habits[0], *helpful], key=lambda habit: sum(_fits(record, habit) for record in telling))


def in_code_points(record: SpanRecord, habit: Habit, report: Report) -> list[RawSpan]:
    if not _has_stated_offsets(record):
        return record.spans
    if _is_quoted(record):
        # Quoted texts are proof, even in a file that was joined from several tools' exports.
        habit = next((each for each in (habit, *_HABITS) if _fits(record, each)), habit)
    spans = habit.corrected(record)
    for span, stated in zip(spans, record.spans, strict=True):
        if not _matches(span, record.text):
            raise BadRecord(
                f"the span {stated.start}-{stated.end} {quote(span.type)} should be {quote(span.quote)}, "
                f"but the text has {quote(record.text[span.start : span.end])} there."
            )
    if spans != record.spans:
        report.note(f"records whose offsets {habit}, corrected", record.place)
    # An offset past the end is reported as the file has it.
    return [span if min(span[:2]) >= 0 else stated for span, stated in zip(spans, record.spans, strict=True)]


def _counts_alike(text: str) -> bool:
    return text.isascii() and "\n" not in text


def _has_stated_offsets(record: SpanRecord) -> bool:
    return bool(record.spans) and record.words is None and not record.has_exact_offsets


def _is_quoted(record: SpanRecord) -> bool:
    return any(span.quote is not None for span in record.spans)


def _can_tell(record: SpanRecord) -> bool:
    return _has_stated_offsets(record) and (_is_quoted(record) or not _counts_alike(record.text))


def _fits(record: SpanRecord, habit: Habit) -> bool:
    spans = habit.corrected(record)
    if _is_quoted(record):
        return all(_matches(span, record.text) for span in spans)
    words = split_words(record.text)
    starts, ends = {start for start, _ in words}, {end for _, end in words}
    return all(span.start in starts and span.end in ends for span in spans)


def _matches(span: RawSpan, text: str) -> bool:
    if span.quote is None:
        return True
    return span.start >= 0 and span.end <= len(text) and _plain(span.quote) == _plain(text[span.start : span.end])


def _plain(string: str) -> str:
    """Tools write a line break inside a span as a space, or escape it."""
    return "".join(unicodedata.normalize("NFC", string).replace("\\n", "").split())


def _code_point(edges: list[int], offset: int) -> int:
    """Of several positions with this offset take the last, so that an accent stays with its letter."""
    return bisect_right(edges, offset) - 1 if 0 <= offset <= edges[-1] else -1
