"""The layouts of records whose text is a list of words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ...models.text_example import joined_offsets
from ..options import ReadOptions
from ..records import RawSpan, SpanRecord, TaggedRecord
from ..report import BadRecord, quote, quote_all
from ..tag_schemes import looks_like_tag, names_entities
from . import fields
from .entities import is_span, parse_entities
from .fields import Fields, is_flat_list


def find_tags(record: Fields, words: Sequence[object], options: ReadOptions) -> Sequence[object] | None:
    """Return the field with a tag for each word: by its name, or else by its content."""
    tags = fields.chosen(record, options.label_column) if options.label_column else fields.first(record, fields.TAGS)
    if is_flat_list(tags) and (tags or not words):
        return tags
    if options.label_column:
        return None
    found = {}
    for name, value in record.items():
        if is_flat_list(value) and value is not words and len(value) == len(words) > 0:
            strings = [str(tag) for tag in value]
            if all(looks_like_tag(tag, options) for tag in strings) and not any(map(str.isdecimal, strings)):
                found[name] = strings
    if len(found) > 1:
        found = {name: strings for name, strings in found.items() if names_entities(strings) or set(strings) == {"O"}}
    if len(found) > 1:
        raise BadRecord(f"the fields {quote_all(found)} all hold tags. Choose one with --label-column.")
    return next(iter(found.values()), None)


def tagged(place: str, words: Sequence[object], tags: Sequence[object], text: str | None = None) -> TaggedRecord:
    if len(words) != len(tags):
        raise BadRecord(f"the numbers of tokens ({len(words)}) and tags ({len(tags)}) differ.")
    return TaggedRecord(place, _strings(words), [tag.strip() for tag in _strings(tags)], text=text)


def word_spans(place: str, words: Sequence[object], record: Fields, options: ReadOptions) -> SpanRecord:
    """Spans over words: GLiNER's [first, last, type], or objects with an exclusive end, as SpERT writes them."""
    labels = fields.chosen(record, options.label_column) if options.label_column else _span_field(record)
    if labels is None:
        raise BadRecord(f"no tags found among the fields {quote_all(record)}. Name their field with --label-column.")
    if labels == [] and fields.find(record, ("nertags", "tags")):
        raise BadRecord(f"the numbers of tokens ({len(words)}) and tags (0) differ.")
    strings = _strings(words)
    text = " ".join(strings)
    offsets = joined_offsets(strings)
    is_inclusive = options.span_end == "inclusive" if options.span_end else _is_list_of_lists(labels)
    entities = parse_entities(labels, text)
    spans = []
    for span in entities.spans:
        last = span.end if is_inclusive else span.end - 1
        if not 0 <= span.start <= last < len(words):
            raise BadRecord(
                f"the span {span.start}-{span.end} {quote(span.type)} does not fit the {len(words)} words. "
                "--span-end says whether an end is the last word or the one after it."
            )
        spans.append(RawSpan(offsets[span.start][0], offsets[last][1], *span[2:]))
    return SpanRecord(place, text, spans, offsets, strings=entities.strings)


def shows_exclusive_ends(records: Iterable[object]) -> bool:
    """Lists such as [0, 2, "City"] include their end, unless one ends past the words and none ends where it starts."""
    ends_past_the_words = False
    for record in records:
        if not isinstance(record, Mapping):
            continue
        words, labels = fields.first(record, fields.WORDS), _span_field(record)
        if not isinstance(words, list) or not isinstance(labels, list) or fields.find(record, fields.TEXT):
            continue
        for span in labels:
            if isinstance(span, list) and is_span(span):
                start, end = (part for part in span if isinstance(part, int))
                if start == end:
                    return False
                ends_past_the_words |= end == len(words)
    return ends_past_the_words


def spacy_sentences(place: str, paragraphs: object) -> Iterator[TaggedRecord]:
    for paragraph in fields.objects(paragraphs, "spaCy's paragraphs"):
        for sentence in fields.objects(paragraph.get("sentences"), "spaCy's sentences"):
            tokens = fields.objects(sentence.get("tokens"), "spaCy's tokens")
            yield tagged(place, [token.get("orth") for token in tokens], [token.get("ner", "-") for token in tokens])


def episode_sentences(part: object) -> Sequence[object]:
    """Return the records of an episode's support or query set, as Few-NERD or `EpisodeBuilder` has it."""
    if isinstance(part, list):
        return part
    words, labels = (part.get("word"), part.get("label")) if isinstance(part, Mapping) else (None, None)
    if not isinstance(words, list) or not isinstance(labels, list):
        raise BadRecord("an episode's support and query should hold word and label lists.")
    if len(words) != len(labels) or not all(map(is_flat_list, words + labels)):
        raise BadRecord("an episode needs one list of labels for each list of words.")
    return [{"tokens": own_words, "tags": tags} for own_words, tags in zip(words, labels, strict=True)]


def _span_field(record: Fields) -> object:
    return fields.first(record, (*fields.TAGS, *fields.SPANS))


def _is_list_of_lists(labels: object) -> bool:
    return isinstance(labels, list | tuple) and not any(isinstance(item, Mapping) for item in labels)


def _strings(words: Iterable[object]) -> list[str]:
    for index, word in enumerate(words, start=1):
        if not isinstance(word, str | int) or isinstance(word, bool):
            raise BadRecord(
                f"item {index} of the words or tags is {quote(word)}. "
                "A tool may have taken a word such as NA for a missing value."
            )
    return [str(word) for word in words]
