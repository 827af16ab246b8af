"""The record layouts of labelling tools and libraries, whether they came from JSON, a table or Arrow."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ...models.example import joined_offsets
from ..options import ReadOptions
from ..records import RawSpan, Record, SpanRecord, TaggedRecord
from ..report import BadRecord, Report, quote, quote_all
from . import fields
from .inline import MARKUP, parse_inline
from .label_studio import is_task, read_task

_ANNOTATOR_FIELDS = ("annotator", "annotatorid", "annotationid", "sessionid", "inputhash", "user")
_NOT_SPANS = ("tokens", "relations", "comments", "predictions", "unlabelled", "inputentities")


def read_values(values: Iterable[tuple[str, Any]], options: ReadOptions, report: Report) -> Iterator[Record]:
    """Read decoded records, each given with its place."""
    values = list(values)
    has_annotations = any(
        is_task(value) and (value.get("annotations") or value.get("completions")) for _, value in values
    )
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


def _read_value(place: str, value: Any, options: ReadOptions, report: Report) -> Iterator[Record]:
    if isinstance(value, list | tuple) and len(value) == 2 and isinstance(value[0], str):  # spaCy's training pairs
        value = (
            {**value[1], "text": value[0]}
            if isinstance(value[1], Mapping)
            else {"text": value[0], "entities": value[1]}
        )
    elif isinstance(value, list | tuple) and len(value) == 2 and _is_flat_list(value[0]) and _is_flat_list(value[1]):
        value = {"tokens": value[0], "tags": value[1]}
    if not isinstance(value, Mapping):
        raise BadRecord(f"a record should be an object with a text and labels, not {quote(value)}.")
    if value.get("answer") in ("reject", "ignore"):
        report.note("records left out as rejected or ignored", place)
    elif "paragraphs" in value:
        yield from _spacy_sentences(place, value["paragraphs"])
    elif "support" in value and "query" in value:
        yield from _episode_sentences(place, value, options, report)
    else:
        yield _read_fields(place, value, options)


def _read_fields(place: str, value: Mapping[str, Any], options: ReadOptions) -> Record:
    if options.text_column:
        text = words = _chosen(value, options.text_column)
    else:
        text = next((value[name] for name in fields.find(value, fields.TEXT) if isinstance(value[name], str)), None)
        words = fields.first(value, (*fields.WORDS, *fields.TEXT))
    text = text if isinstance(text, str) else None
    if _is_flat_list(words):
        labels = _chosen(value, options.label_column) if options.label_column else fields.first(value, fields.TAGS)
        if _is_flat_list(labels) and (labels or not words):
            return _tagged(place, words, labels, text)
        if text is None:
            return _word_spans(place, words, labels, value)
    if text is None:
        raise BadRecord(f"no text found among the fields {quote_all(value)}. Name its field with --text-column.")

    labels = _chosen(value, options.label_column) if options.label_column else _span_field(value)
    if labels is None and MARKUP.search(text):
        return parse_inline(place, text)
    if isinstance(labels, str) and len(labels.split()) > 1:
        labels = labels.split()
    if _is_flat_list(labels) and len(labels) == len(text.split()) > 1:
        return _tagged(place, text.split(), labels, text)
    types = value.get("labelled_types")
    if types is not None and not _is_flat_list(types):
        raise BadRecord("labelled_types should be a list of type names.")
    return SpanRecord(
        place,
        text,
        fields.parse_spans([] if labels in (None, "") else labels),
        unlabelled=_ranges(value.get("unlabelled") or []),
        labelled_types=None if types is None else frozenset(types),
        is_annotators_version=bool(fields.find(value, _ANNOTATOR_FIELDS)),
        has_label_field=labels is not None,
    )


def _chosen(value: Mapping[str, Any], column: str) -> Any:
    return value[column] if column in value else fields.first(value, [fields.normalize(column)])


def _span_field(value: Mapping[str, Any]) -> Any:
    """Label Studio names the field after the user's own config, so its content decides before its name."""
    ignored = fields.find(value, _NOT_SPANS)
    filled = [
        name
        for name, item in value.items()
        if name not in ignored and isinstance(item, list) and any(map(fields.is_span, item))
    ]
    if len(filled) > 1 and any(value[name] != value[filled[0]] for name in filled):
        raise BadRecord(f"the fields {quote_all(filled)} all hold spans. Choose one with --label-column.")
    if filled:
        return value[filled[0]]
    named = [value[name] for name in fields.find(value, (*fields.SPANS, *fields.TAGS)) if value[name] is not None]
    # A list goes first, so that a document's class under "label" does not hide an empty list of entities.
    return next((item for item in named if not isinstance(item, str | int)), next(iter(named), None))


def _ranges(values: Any) -> tuple[tuple[int, int], ...]:
    if not isinstance(values, list) or not all(isinstance(pair, list) and len(pair) == 2 for pair in values):
        raise BadRecord("unlabelled should be a list of [start, end] pairs.")
    return tuple((fields.offset(start), fields.offset(end)) for start, end in values)


def _is_flat_list(value: Any) -> bool:
    return isinstance(value, list | tuple) and not any(isinstance(item, list | tuple | Mapping) for item in value)


def _strings(words: Iterable[Any]) -> list[str]:
    for index, word in enumerate(words, start=1):
        if not isinstance(word, str | int) or isinstance(word, bool):
            raise BadRecord(
                f"item {index} of the words or tags is {quote(word)}. "
                "A tool may have taken a word such as NA for a missing value."
            )
    return [str(word) for word in words]


def _tagged(place: str, words: list[Any], tags: list[Any], text: str | None = None) -> TaggedRecord:
    if len(words) != len(tags):
        raise BadRecord(f"the numbers of tokens ({len(words)}) and tags ({len(tags)}) differ.")
    return TaggedRecord(place, _strings(words), [tag.strip() for tag in _strings(tags)], text=text)


def _word_spans(place: str, words: list[Any], labels: Any, value: Mapping[str, Any]) -> SpanRecord:
    """Spans over words: GLiNER's [first, last, type], or objects with an exclusive end, as SpERT writes them."""
    labels = fields.first(value, fields.SPANS) if labels is None else labels
    if labels is None:
        raise BadRecord(f"no tags found among the fields {quote_all(value)}. Name their field with --label-column.")
    if labels == [] and fields.find(value, ("nertags", "tags")):
        return _tagged(place, words, labels)  # type: ignore[return-value]
    words = _strings(words)
    offsets = joined_offsets(words)
    spans = []
    for span in fields.parse_spans(labels):
        is_inclusive = not isinstance(labels, Mapping) and not isinstance(labels[0], Mapping)
        last = span.end if is_inclusive else span.end - 1
        if not 0 <= span.start <= last < len(words):
            raise BadRecord(f"the span {span.start}-{span.end} {quote(span.type)} does not fit the {len(words)} words.")
        spans.append(RawSpan(offsets[span.start][0], offsets[last][1], *span[2:]))
    return SpanRecord(place, " ".join(words), spans, offsets)


def _spacy_sentences(place: str, paragraphs: Any) -> Iterator[TaggedRecord]:
    try:
        for sentence in (sentence for paragraph in paragraphs for sentence in paragraph["sentences"]):
            tokens = sentence["tokens"]
            yield _tagged(place, [token["orth"] for token in tokens], [token.get("ner", "-") for token in tokens])
    except (KeyError, TypeError, AttributeError):
        raise BadRecord("spaCy's training JSON needs paragraphs, sentences, and tokens with an orth field.") from None


def _episode_sentences(
    place: str, episode: Mapping[str, Any], options: ReadOptions, report: Report
) -> Iterator[Record]:
    for part in (episode["support"], episode["query"]):
        if isinstance(part, list):
            yield from (record for value in part for record in _read_value(place, value, options, report))
        elif isinstance(part, Mapping) and all(isinstance(part.get(key), list) for key in ("word", "label")):
            sentences = [*part["word"], *part["label"]]
            if len(part["word"]) != len(part["label"]) or not all(map(_is_flat_list, sentences)):
                raise BadRecord("an episode needs one list of labels for each list of words.")
            yield from (_tagged(place, words, tags) for words, tags in zip(part["word"], part["label"], strict=True))
        else:
            raise BadRecord("an episode's support and query should hold word and label lists.")
