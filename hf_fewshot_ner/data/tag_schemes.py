"""Work out how a file writes its tags, and turn tagged records into span records."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from ..models.text_example import joined_offsets
from ..models.text_tags import OUTSIDE, split_tag, tags_to_spans
from ..models.text_words import Offsets
from .options import ReadOptions
from .records import RawSpan, SpanRecord, TaggedRecord
from .report import Report, quote, quote_all

# spaCy writes "-" for a word that nobody labelled; datasets write -100 or -1.
_UNKNOWN = "-"
_OUTSIDE_SPELLINGS = ("o", "0", "other", "out", "outside", "none", "_")
_UNNAMED_TYPE = "Entity"
_CHUNK_TYPES = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP", "NC", "VC", "PC"}
_PREFIXED = re.compile(r"([BIESLUM])\s*[-_–:]\s*(\S.*)", re.IGNORECASE | re.DOTALL)
_SUFFIXED = re.compile(r"(.+)[-_]([BIESLU])", re.DOTALL)
_INTEGER = re.compile(r"-?[0-9]+")


def looks_like_tag(value: str, options: ReadOptions) -> bool:
    is_outside = value == options.outside_tag or (value != "_" and value.lower() in _OUTSIDE_SPELLINGS)
    return is_outside or value in ("B", "I") or bool(_PREFIXED.fullmatch(value) or _SUFFIXED.fullmatch(value))


def names_entities(tags: Collection[str]) -> bool:
    """Whether these tags are those of entities, and not of syntactic chunks or numbers."""
    names = {split_tag(tag)[1] for tag in tags} - {OUTSIDE, "_", _UNKNOWN}
    return len(set(tags)) > 1 and not names <= _CHUNK_TYPES and not all(map(str.isdecimal, names))


def to_span_records(
    records: Sequence[TaggedRecord], options: ReadOptions, report: Report
) -> Iterator[SpanRecord | None]:
    """Yield one span record for each tagged one, or None where it is faulty."""
    counts = Counter(tag for record in records for tag in (*record.tags, *record.inner_tags))
    meanings = _tag_meanings(counts, records, options, report)
    starts_with_begin = any(
        meanings.get(tag, "")[:2] == "B-" and meanings.get(previous) == OUTSIDE
        for record in records
        for previous, tag in zip(record.tags, record.tags[1:], strict=False)
    )
    for record in records:
        if (bad := next((index for index, tag in enumerate(record.tags) if tag not in meanings), None)) is not None:
            known = (
                "one of the label names"
                if _INTEGER.fullmatch(record.tags[bad]) and options.label_names
                else "like the others"
            )
            cause = (
                f"the tag {quote(record.tags[bad])} of {quote(record.words[bad])} is not {known}, "
                "such as O or B-Person."
            )
            report.fault(record.place_of(bad), cause + " If it marks words outside entities, pass --outside-tag.")
            yield None
            continue
        tags = [meanings[tag] for tag in record.tags]
        text, words = _text_and_words(record)
        spans = tags_to_spans([OUTSIDE if tag == _UNKNOWN else tag for tag in tags])
        for first, _, _ in spans:
            if starts_with_begin and tags[first][0] == "I":
                report.note("I- tags that continue nothing, read as B-", record.place_of(first))
        if unknown := set(record.inner_tags) - meanings.keys():
            report.fault(record.place, f"the inner tag {quote(min(unknown))} is not like the others.")
            yield None
            continue
        spans += tags_to_spans([OUTSIDE if tag == _UNKNOWN else meanings[tag] for tag in record.inner_tags])
        yield SpanRecord(
            record.place,
            text,
            [RawSpan(words[first][0], words[last - 1][1], name) for first, last, name in spans],
            words,
            unlabelled=tuple(word for word, tag in zip(words, tags, strict=True) if tag == _UNKNOWN),
        )


def _text_and_words(record: TaggedRecord) -> tuple[str, tuple[Offsets, ...]]:
    """Use the record's own text if its words can be found there in order."""
    if record.text is not None and "".join(record.text.split()) == "".join(record.words):
        words, end = [], 0
        for word in record.words:
            start = record.text.find(word, end)
            if start < 0:
                break
            words.append((start, end := start + len(word)))
        else:
            return record.text, tuple(words)
    return " ".join(record.words), joined_offsets(record.words)


def _tag_meanings(
    counts: Counter[str], records: Sequence[TaggedRecord], options: ReadOptions, report: Report
) -> dict[str, str]:
    """Map each sound tag of the file to `O`, unknown, or a prefix and a type."""
    integers = [tag for tag in counts if _INTEGER.fullmatch(tag)]
    if options.label_names is not None and integers:
        names = {str(index): name for index, name in enumerate(options.label_names)} | {
            "-100": _UNKNOWN,
            "-1": _UNKNOWN,
        }
        named = _named_meanings(Counter(options.label_names), options, report) | {_UNKNOWN: _UNKNOWN}
        return {tag: named[names.get(tag, tag)] for tag in counts if names.get(tag, tag) in named}
    if len(integers) == len(counts) and set(integers) - {"0"} and options.outside_tag is None:
        cause = "the tags are integers, and the file has no names for them. List the names in order with --label-names."
        raise report.refuse(cause, records[0].place)
    return _named_meanings(counts, options, report)


def _named_meanings(counts: Counter[str], options: ReadOptions, report: Report) -> dict[str, str]:
    spellings = [tag for tag, _ in counts.most_common() if tag.lower() in _OUTSIDE_SPELLINGS]
    rest = Counter(
        {tag: count for tag, count in counts.items() if tag not in (*spellings, options.outside_tag, _UNKNOWN)}
    )
    prefixed = _prefixed_meanings(rest)
    if prefixed is not None:
        outside, meanings = spellings, prefixed
    else:
        # Without prefixes, OTHER may be a type. It is the outside tag only where no other tag is.
        main = options.outside_tag or (OUTSIDE if OUTSIDE in counts else next(iter(spellings), None))
        if main is None and counts:
            raise report.refuse(
                f"none of the tags ({quote_all(counts)}) is O. Name the outside tag with --outside-tag."
            )
        outside = [tag for tag in spellings if tag == main or tag in ("O", "o", "0")]
        meanings = {tag: f"I-{tag}" for tag in counts if tag}
    for tag in outside:
        if tag not in (OUTSIDE, options.outside_tag):
            report.warn(f"the tag {tag!r} is read as the outside tag O.")
    if any(meaning[2:] == _UNNAMED_TYPE and len(tag) == 1 for tag, meaning in meanings.items()):
        report.warn(f"the tags name no type, so it is called {_UNNAMED_TYPE!r}.")
    outside = [*outside, options.outside_tag or OUTSIDE]
    return meanings | {_UNKNOWN: _UNKNOWN} | dict.fromkeys(outside, OUTSIDE)


def _prefixed_meanings(counts: Counter[str]) -> dict[str, str] | None:
    """Read B-Type, B_Type, Type-B or a bare B. Return None for IO tags, where "E-mail" is a whole name."""
    readings = [
        {tag: f"{match[1].upper()}-{match[2]}" for tag in counts if (match := _PREFIXED.fullmatch(tag))},
        {tag: f"{match[2]}-{match[1]}" for tag in counts if (match := _SUFFIXED.fullmatch(tag))},
        {tag: f"{tag}-{_UNNAMED_TYPE}" for tag in counts if tag in ("B", "I", "E", "S")},
    ]
    meanings = max(readings, key=lambda reading: sum(counts[tag] for tag in reading))
    bare = counts.keys() - meanings.keys()
    is_majority = 2 * sum(counts[tag] for tag in meanings) >= counts.total()
    opens = any(meaning[0] in "BISU" for meaning in meanings.values())
    return meanings if (is_majority and opens) or _shares_types(meanings.values(), bare) else None


def _shares_types(prefixed: Collection[str], bare: Collection[str]) -> bool:
    names = [split_tag(tag)[1] for tag in set(prefixed)] + list(bare)
    return len(set(names)) < len(names)
