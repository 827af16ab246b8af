"""Check a record's spans against its text, and fit them to its words."""

import itertools
import unicodedata
from bisect import bisect_left
from dataclasses import replace

from ..models.text_example import Entity, Example
from ..models.text_words import cut_words, split_words
from .offsets import Habit, in_code_points
from .options import ReadOptions
from .records import RawSpan, SpanRecord
from .report import BadRecord, Report, quote
from .strings import locate_strings
from .textfile import MAX_RECORD_CHARACTERS

_MAX_DEPTH = 16


def to_example(record: SpanRecord, habit: Habit, options: ReadOptions, report: Report) -> Example:
    if len(record.text) > MAX_RECORD_CHARACTERS:
        raise BadRecord(f"the text is longer than the limit of {MAX_RECORD_CHARACTERS:,} characters.")
    words = split_words(record.text) if record.words is None else record.words
    types = record.labelled_types and frozenset(options.rename_types.get(name, name) for name in record.labelled_types)
    example = Example(record.text, words, (), record.unlabelled, types, report.at(record.place))
    entities = []
    for span in in_code_points(record, habit, report) + locate_strings(record, report):
        entity = _trimmed(span, example, record.place, report)
        if span.is_predicted:
            report.note("spans that still carry a model's score, and may be unreviewed", record.place)
        is_kept = options.keep_types is None or entity.type in options.keep_types
        if entity.type in options.drop_types or not is_kept:
            report.note(f"mentions of {quote(entity.type)} dropped as asked")
        else:
            entities.append(entity._replace(type=options.rename_types.get(entity.type, entity.type)))
    fitted: list[Entity] = []
    for _ in range(_MAX_DEPTH):
        level, entities = _without_overlaps(entities, record, options.nested, report)
        example = _fitted_to_words(example, level, options.mid_word, record.place, report)
        if not (entities or fitted):
            return example
        fitted += example.entities
        if not entities:
            return example.with_entities(fitted)
    raise BadRecord(f"its spans are nested more than {_MAX_DEPTH} deep, which is the limit.")


def _trimmed(span: RawSpan, example: Example, place: str, report: Report) -> Entity:
    start, end = span.start, span.end
    name = unicodedata.normalize("NFC", span.type.strip())
    described = f"the span {start}-{end} {quote(name)}"
    if not name:
        raise BadRecord(f"the span {start}-{end} has no type.")
    if start < 0:
        raise BadRecord(f"{described} starts at a negative offset.")
    if end > len(example.text):
        raise BadRecord(
            f"{described} ends past the text ({len(example.text)} characters). Check that offsets count characters, "
            "not bytes."
        )
    if start >= end:
        raise BadRecord(
            f"{described} does not end after its start. If an end is the last character, pass --span-end inclusive."
        )
    first, last = example.word_range(start, end)
    if first >= last or not split_words(example.text[start:end]):
        raise BadRecord(f"{described} holds only white space or invisible characters.")
    entity = Entity(max(start, example.words[first][0]), min(end, example.words[last - 1][1]), name)
    if entity[:2] != (start, end):
        report.note("spans trimmed of white space", place)
    return entity


def _without_overlaps(
    entities: list[Entity], record: SpanRecord, nested: str, report: Report
) -> tuple[list[Entity], list[Entity]]:
    """Take spans longest first (shortest first for `innermost`), and leave out any that touches one already taken.

    Return those that are taken and, for `keep`, those that lie inside them.
    """
    if all(left.end <= right.start for left, right in itertools.pairwise(entities)):
        return entities, []
    sign = 1 if nested == "innermost" else -1
    kept: list[Entity] = []
    inner: list[Entity] = []
    for entity in sorted(entities, key=lambda entity: (sign * (entity.end - entity.start), entity.start)):
        index = bisect_left(kept, entity.end, key=lambda other: other.start)
        if not index or (rival := kept[index - 1]).end <= entity.start:
            kept.insert(index, entity)
            continue
        if nested == "keep" and rival != entity and rival.start <= entity.start and entity.end <= rival.end:
            inner.append(entity)
            continue
        if rival[:2] == entity[:2]:
            what = "doubled spans merged" if rival == entity else "spans with a second type, of which the first is kept"
        elif (rival.start - entity.start) * (rival.end - entity.end) <= 0:
            what = f"nested spans left out for the {nested} (--nested keep takes both)"
        else:
            what = f"overlapping spans left out for the {'shorter' if sign > 0 else 'longer'} one"
        report.note(what, f"{record.place}: {quote(record.text[entity.start : entity.end])} as {quote(entity.type)}")
    return kept, inner


def _fitted_to_words(example: Example, entities: list[Entity], rule: str, place: str, report: Report) -> Example:
    cuts: set[int] = set()
    fitted = []
    for index, entity in enumerate(entities):
        first, last = example.word_range(entity.start, entity.end)
        snapped = entity._replace(start=example.words[first][0], end=example.words[last - 1][1])
        if snapped != entity:
            text = example.text
            before, after = text[snapped.start : entity.start], text[entity.end : snapped.end]
            marked = f"{before}[{text[entity.start : entity.end]}]{after}"
            neighbours = entities[max(index - 1, 0) : index] + entities[index + 1 : index + 2]
            # Two entities in one word were put there on purpose, and snapping would lose one.
            shares_word = any(other.start < snapped.end and snapped.start < other.end for other in neighbours)
            if rule == "keep":
                what = "spans that end inside a word, where no tagger can match them"
            elif rule == "split" or shares_word:
                what = "words split at a span's edge"
                cuts |= {entity.start, entity.end}
            else:
                what, entity = "spans snapped to whole words (--mid-word split cuts the word instead)", snapped
            report.note(what, f"{place}: {quote(marked)}")
        fitted.append(entity)
    words = cut_words(example.words, cuts) if cuts else example.words
    return replace(example, words=words, entities=tuple(fitted))
