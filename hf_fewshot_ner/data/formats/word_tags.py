"""One sentence on each line, as word|tag or word|POS|tag, which spaCy calls IOB. A slash works in place of the bar."""

from collections.abc import Iterator

from ..records import TaggedRecord
from ..report import quote
from ..source import Source
from ..tag_schemes import looks_like_tag

_SEPARATORS = "|/"


def recognises(source: Source) -> bool:
    return _separator(source) is not None and any(len(line.split()) > 1 for line in source.sample)


def _separator(source: Source) -> str | None:
    tokens = [token for line in source.sample[:200] for token in line.split()]
    for separator in _SEPARATORS:
        tags = [token.rpartition(separator)[2] for token in tokens if separator in token]
        tagged = sum(looks_like_tag(tag, source.options) for tag in tags)
        if len(tags) > 0.9 * len(tokens) and tagged > 0.3 * len(tokens):
            return separator
    return None


def read(source: Source) -> Iterator[TaggedRecord]:
    separator = _separator(source) or _SEPARATORS[0]
    # A word may hold the separator, so the number of fields is the least that any token has.
    fields = min((token.count(separator) for line in source.sample for token in line.split()), default=1) or 1
    for number, line in source.numbered_lines():
        tokens = [token.rsplit(separator, fields) for token in line.split()]
        faulty = [parts for parts in tokens if len(parts) <= fields or not (parts[0] and parts[-1])]
        if faulty:
            cause = f"{quote(separator.join(faulty[0]))} is not like word{separator}tag."
            source.report.fault(f"line {number}", cause)
        elif tokens:
            yield TaggedRecord(f"line {number}", [parts[0] for parts in tokens], [parts[-1] for parts in tokens])
