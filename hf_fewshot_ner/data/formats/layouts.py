"""The record layouts of labelling tools and libraries, whether they came from JSON, a table or Arrow."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeGuard

from ..options import ReadOptions
from ..records import RawSpan, Record, SpanRecord
from ..report import BadRecord, Report, quote, quote_all
from ..strings import occurs
from . import fields, markup, word_layouts
from .entities import is_span, parse_entities
from .fields import Fields, is_flat_list
from .label_studio import is_task, read_task

_ANNOTATOR_FIELDS = ("annotator", "annotatorid", "annotationid", "sessionid", "inputhash", "user")
_NOT_SPANS = ("tokens", "relations", "comments", "predictions", "unlabelled", "labelledtypes", "inputentities")


def is_whole_record(value: Fields) -> bool:
    """Whether the lists in this object are its own parts, and not records."""
    return "paragraphs" in value or "support" in value or is_task(value) or is_snips_utterance(value)


def is_snips_utterance(value: object) -> TypeGuard[Mapping[str, list[Fields]]]:
    """It lists the pieces of its text, some of which are entities."""
    pieces = value.get("data") if isinstance(value, Mapping) else None
    if not isinstance(pieces, list) or not pieces:
        return False
    allowed = {"text", "entity", "slot_name"}
    return all(isinstance(piece, Mapping) and "text" in piece and piece.keys() <= allowed for piece in pieces)


def read_values(values: Iterable[tuple[str, object]], options: ReadOptions, report: Report) -> Iterator[Record]:
    """Read decoded records, each given with its place."""
    values = list(values)
    tasks = [value for _, value in values if is_task(value)]
    has_annotations = any(task.get("annotations") or task.get("completions") for task in tasks)
    if options.span_end is None and word_layouts.shows_exclusive_ends(value for _, value in values):
        options = replace(options, span_end="exclusive")
    for place, value in values:
        try:
            if value is None:
                report.note("records left out as not yet labelled", place)
            elif is_task(value):
                yield from read_task(place, value, options, report, use_predictions=not has_annotations)
            else:
                yield from list(_read_value(place, value, options, report))
        except BadRecord as error:
            report.fault(place, error)


def _read_value(place: str, value: object, options: ReadOptions, report: Report) -> Iterator[Record]:
    record = _as_fields(value)
    if record.get("answer") in ("reject", "ignore"):
        report.note("records left out as rejected or ignored", place)
    elif "content" in record and record.get("annotation", []) is None:  # as Dataturks has them
        report.note("records left out as not yet labelled", place)
    elif "paragraphs" in record:
        yield from word_layouts.spacy_sentences(place, record["paragraphs"])
    elif "support" in record and "query" in record:
        for part in (record["support"], record["query"]):
            for sentence in word_layouts.episode_sentences(part):
                yield from _read_value(place, sentence, options, report)
    elif is_snips_utterance(record):
        yield _snips_utterance(place, record["data"])
    else:
        yield _read_fields(place, record, options)


def _as_fields(value: object) -> Fields:
    if isinstance(value, Mapping):
        return value
    if isinstance(value, list | tuple) and len(value) == 2:
        first, second = value
        if isinstance(first, str):  # spaCy's training pairs
            has_fields = isinstance(second, Mapping) and (not second or fields.find(second, fields.SPANS))
            return {**second, "text": first} if has_fields else {"text": first, "entities": second}
        if is_flat_list(first) and is_flat_list(second):
            return {"tokens": first, "tags": second}
    raise BadRecord(f"a record should be an object with a text and labels, not {quote(value)}.")


def _read_fields(place: str, record: Fields, options: ReadOptions) -> Record:
    if options.text_column:
        words = fields.chosen(record, options.text_column)
        text = words if isinstance(words, str) else None
    else:
        words = fields.first(record, (*fields.WORDS, *fields.TEXT))
        texts = [record[name] for name in fields.find(record, fields.TEXT)]
        text = next((each for each in texts if isinstance(each, str)), None)
    if is_flat_list(words):
        tags = word_layouts.find_tags(record, words, options)
        if tags is not None:
            return word_layouts.tagged(place, words, tags, text)
        if text is None:
            return word_layouts.word_spans(place, words, record, options)
    if text is None:
        raise BadRecord(f"no text found among the fields {quote_all(record)}. Name its field with --text-column.")
    return _text_record(place, text, record, options)


def _text_record(place: str, text: str, record: Fields, options: ReadOptions) -> Record:
    labels = fields.chosen(record, options.label_column) if options.label_column else _label_field(record, text)
    if labels is None and markup.MARKUP.search(text):
        return markup.parse(place, text)
    tags = labels.split() if isinstance(labels, str) else labels
    if is_flat_list(tags) and len(tags) == len(text.split()) > 1 and not any(":" in str(tag)[2:] for tag in tags):
        return word_layouts.tagged(place, text.split(), tags, text)
    types = record.get("labelled_types")
    if types is not None and not is_flat_list(types):
        raise BadRecord("labelled_types should be a list of type names.")
    spans, strings = parse_entities([] if labels in (None, "") else labels, text)
    return SpanRecord(
        place,
        text,
        spans,
        strings=strings,
        unlabelled=_ranges(record.get("unlabelled") or [], len(text)),
        labelled_types=None if types is None else frozenset(map(str, types)),
        is_annotators_version=bool(fields.find(record, _ANNOTATOR_FIELDS)),
        has_label_field=labels is not None,
    )


def _label_field(record: Fields, text: str) -> object:
    """Label Studio names the field after the user's own config, so its content decides before its name."""
    ignored = fields.find(record, _NOT_SPANS)
    lists = {name: item for name, item in record.items() if name not in ignored and isinstance(item, list)}
    filled = [name for name, item in lists.items() if any(map(is_span, item))]
    if any(lists[name] != lists[filled[0]] for name in filled):
        raise BadRecord(f"the fields {quote_all(filled)} all hold spans. Choose one with --label-column.")
    if filled:
        return lists[filled[0]]
    named = [record[name] for name in fields.find(record, (*fields.SPANS, *fields.TAGS)) if record[name] is not None]
    if named:
        # A list goes first, so that a document's class under "label" does not hide an empty list of entities.
        return next((item for item in named if not isinstance(item, str | int)), named[0])
    # Or each type is a field, which lists its mentions.
    by_type = {name: item for name, item in lists.items() if all(isinstance(part, str) for part in item)}
    return {name: item for name, item in by_type.items() if any(occurs(part, text) for part in item)} or None


def _ranges(values: object, length: int) -> tuple[tuple[int, int], ...]:
    if not isinstance(values, list) or not all(isinstance(pair, list) and len(pair) == 2 for pair in values):
        raise BadRecord("unlabelled should be a list of [start, end] pairs.")
    ranges = tuple((fields.offset(start), fields.offset(end)) for start, end in values)
    if not all(0 <= start <= end <= length for start, end in ranges):
        raise BadRecord(f"an unlabelled range lies outside the text ({length} characters).")
    return ranges


def _snips_utterance(place: str, pieces: Sequence[Fields]) -> SpanRecord:
    text = ""
    spans = []
    for piece in pieces:
        start = len(text)
        text += str(piece["text"])
        if name := piece.get("slot_name") or piece.get("entity"):
            spans.append(RawSpan(start, len(text), str(name)))
    return SpanRecord(place, text, spans, has_exact_offsets=True)
