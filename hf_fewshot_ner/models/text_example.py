"""The one record that every stage reads and writes. Imports no torch."""

import itertools
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, NotRequired, TypedDict, cast

from .text_tags import Span, spans_to_tags, tags_to_spans
from .text_words import Offsets, Words, spaced_words, split_words

MAX_TYPES = 500


class EntityRecord(TypedDict):
    """An entity with the fields of Hugging Face's token-classification pipeline."""

    entity_group: str
    word: str
    start: int
    end: int


class TaggedEntity(EntityRecord):
    """An entity that a tagger found, with its probability. If a rule found it, `rule` is "terms" or "pattern"."""

    score: float
    rule: NotRequired[str]


class ExampleRecord(TypedDict):
    """An `Example` as JSON holds it."""

    text: str
    entities: list[EntityRecord]
    unlabelled: NotRequired[list[list[int]]]
    labelled_types: NotRequired[list[str] | None]


class Entity(NamedTuple):
    """A mention, as offsets in code points: its text is `text[start:end]`.

    Attributes:
        start: The offset of its first character.
        end: The offset after its last character.
        type: The name of its type.
    """

    start: int
    end: int
    type: str

    def to_dict(self, text: str) -> EntityRecord:
        """Return the entity as the pipeline does, less the score, given the `text` that it is in."""
        return {"entity_group": self.type, "word": text[self.start : self.end], "start": self.start, "end": self.end}


@dataclass(frozen=True)
class Example:
    """A text, its words and its entities. Build one with `from_text` or `from_words`.

    Attributes:
        text: As the user gave it.
        words: Each word's character offsets.
        entities: The outermost ones, in order, and never overlapping.
        unlabelled: Character ranges whose labels are unknown. Training sums over them.
        labelled_types: The types that were looked for in this text; None means all. Other types may hide in its `O`s.
        origin: Where the record was read, for messages.
        inner_entities: Those inside another entity, at any depth. They are in order, a longer one first.

    Raises:
        ValueError: If an entity is empty, lies outside the text, crosses another or has no type.
    """

    text: str
    words: tuple[Offsets, ...]
    entities: tuple[Entity, ...] = ()
    unlabelled: tuple[Offsets, ...] = ()
    labelled_types: frozenset[str] | None = None
    origin: str = field(default="", compare=False)
    inner_entities: tuple[Entity, ...] = ()

    def __post_init__(self) -> None:
        open_ends: list[int] = []
        inner = set(self.inner_entities)
        for entity in self.all_entities:
            start, end, name = entity
            while open_ends and open_ends[-1] <= start:
                open_ends.pop()
            where = f"{self.origin or repr(self.text[:40])}: the span {start}-{end} {name!r}"
            if not 0 <= start < end <= len(self.text):
                raise ValueError(f"{where} is empty or outside the text ({len(self.text)} characters).")
            if open_ends and (entity not in inner or end > open_ends[-1]):
                raise ValueError(f"{where} overlaps the one before it. read_examples resolves overlaps.")
            if entity in inner and not open_ends:
                raise ValueError(f"{where} is an inner entity, but lies in no other.")
            if not isinstance(name, str) or not name.strip():
                raise ValueError(f"{where} needs a type name.")
            open_ends.append(end)

    @classmethod
    def from_text(cls, text: str, entities: Iterable[tuple[int, int, str]] = ()) -> "Example":
        """Build from raw text.

        Args:
            text: Of any length.
            entities: (start, end, type) for each, in code points and in any order. They may be nested.

        Returns:
            The example, split into words as tagging would split it.
        """
        return cls(text, split_words(text)).with_entities(entities)

    @classmethod
    def from_words(cls, words: Sequence[str], tags: Sequence[str] | None = None) -> "Example":
        """Build from pre-split words.

        Args:
            words: The text is these, joined by spaces.
            tags: One for each word, in IOB1, IOB2, BIOES, BILOU or IO.

        Returns:
            The example, with the words as they were given.

        Raises:
            ValueError: If the numbers of words and tags differ.
        """
        if tags is not None and len(tags) != len(words):
            raise ValueError(f"{list(words[:8])}: {len(words)} words but {len(tags)} tags.")
        offsets = joined_offsets(words)
        entities = []
        for first, last, name in tags_to_spans(tags or ()):
            entities.append(Entity(offsets[first][0], offsets[last - 1][1], name))
        return cls(" ".join(words), offsets, tuple(entities))

    @property
    def all_entities(self) -> tuple[Entity, ...]:
        """The entities of every level in order, each before those inside it."""
        if not self.inner_entities:
            return self.entities
        return tuple(sorted(self.entities + self.inner_entities, key=_outer_first))

    def with_entities(self, entities: Iterable[tuple[int, int, str]]) -> "Example":
        """Return the same text with these `entities`, which may be nested and in any order."""
        outer: list[Entity] = []
        inner: list[Entity] = []
        for entity in sorted(dict.fromkeys(Entity(*entity) for entity in entities), key=_outer_first):
            (inner if outer and entity.end <= outer[-1].end else outer).append(entity)
        return replace(self, entities=tuple(outer), inner_entities=tuple(inner))

    def outermost(self) -> "Example":
        """Return the example without its inner entities."""
        return replace(self, inner_entities=()) if self.inner_entities else self

    def innermost(self) -> "Example":
        """Return the example with only the entities that hold no shorter one."""
        kept: list[Entity] = []
        for entity in self.all_entities:
            if not kept or kept[-1].end <= entity.start:
                kept.append(entity)
            elif entity[:2] != kept[-1][:2]:
                kept[-1] = entity
        return self.with_entities(kept)

    @property
    def word_strings(self) -> list[str]:
        """The text of each word."""
        return [self.text[start:end] for start, end in self.words]

    @property
    def encoder_words(self) -> Words:
        """The words as an encoder reads them."""
        return tuple(spaced_words(self.text, self.words))

    def word_range(self, start: int, end: int) -> Offsets:
        """Return the range of the words that characters start to end touch."""
        first = bisect_right(self.words, start, key=lambda word: word[1])
        return first, bisect_left(self.words, end, key=lambda word: word[0])

    def word_spans(self) -> list[Span]:
        """Return the outermost entities as word ranges."""
        spans: list[Span] = []
        for start, end, name in self.entities:
            first, last = self.word_range(start, end)
            if first >= last or (spans and first < spans[-1].end):
                raise ValueError(
                    f"{self.origin or repr(self.text[:40])}: the span {start}-{end} {name!r} has no word of its own. "
                    "read_examples can snap it to words, or split the word there."
                )
            spans.append(Span(first, last, name))
        return spans

    def tags(self, scheme: str = "IOB2") -> list[str]:
        """Return each word's tag in the `scheme`: IOB1, IOB2, BIOES, BILOU or IO."""
        return spans_to_tags(self.word_spans(), len(self.words), scheme)

    def resplit(self) -> "Example":
        """Cut pre-split words as the word splitter would, so that training sees what tagging sees."""
        words: list[Offsets] = []
        for start, end in self.words:
            word = self.text[start:end]
            if word.isascii() and word.isalnum():
                words.append((start, end))
            else:
                words += [(start + left, start + right) for left, right in split_words(word)]
        return self if tuple(words) == self.words else replace(self, words=tuple(words))

    def section(self, first: int, last: int) -> "Example":
        """Return words first to last as an example of their own. No entity may cross either edge."""
        start, end = self.words[first][0], self.words[last - 1][1]

        def move(left: int, right: int) -> Offsets:
            return max(left, start) - start, min(right, end) - start

        def own(entities: tuple[Entity, ...]) -> tuple[Entity, ...]:
            low = bisect_right(entities, start, key=lambda entity: entity.end)
            high = bisect_left(entities, end, key=lambda entity: entity.start)
            return tuple(Entity(*move(left, right), name) for left, right, name in entities[low:high])

        return replace(
            self,
            text=self.text[start:end],
            words=tuple(move(*word) for word in self.words[first:last]),
            entities=own(self.entities),
            inner_entities=own(self.inner_entities),
            unlabelled=tuple(move(left, right) for left, right in self.unlabelled if left < end and right > start),
        )

    def to_dict(self) -> ExampleRecord:
        """Return the record that `convert` prints."""
        entities = [entity.to_dict(self.text) for entity in self.all_entities]
        record: ExampleRecord = {"text": self.text, "entities": entities}
        if self.unlabelled:
            record["unlabelled"] = [list(span) for span in self.unlabelled]
        if self.labelled_types is not None:
            record["labelled_types"] = sorted(self.labelled_types)
        return record


# What `adapt` and the others take: an `Example`, {"text", "entities"} or {"tokens", "ner_tags"}.
ExampleLike = Example | Mapping[str, object]


def _outer_first(entity: Entity) -> Offsets:
    return entity.start, -entity.end


def joined_offsets(words: Sequence[str]) -> tuple[Offsets, ...]:
    """Return the offsets of words in `" ".join(words)`."""
    starts = itertools.accumulate((len(word) + 1 for word in words), initial=0)
    return tuple((start, start + len(word)) for start, word in zip(starts, words, strict=False))


def as_example(record: object) -> Example:
    """Accept an Example, a record as the pipeline or `convert` gives it, or tokens with string tags."""
    if hasattr(record, "word_spans"):  # remote code has its own copy of the class
        return cast(Example, record)
    if isinstance(record, Mapping) and "text" in record and "entities" in record:
        types = record.get("labelled_types")
        return replace(
            Example.from_text(record["text"], map(as_entity, record["entities"])),
            unlabelled=tuple((start, end) for start, end in record.get("unlabelled") or ()),
            labelled_types=None if types is None else frozenset(types),
        )
    has_tags = isinstance(record, Mapping) and "tokens" in record and "ner_tags" in record
    if isinstance(record, Mapping) and has_tags and all(isinstance(tag, str) for tag in record["ner_tags"]):
        return Example.from_words(record["tokens"], record["ner_tags"])
    raise TypeError(
        'Expected an Example, {"text", "entities"} or {"tokens", "ner_tags"} with string tags, '
        f"but got {repr(record)[:80]}. read_examples reads files, datasets and other layouts."
    )


def as_entity(entity: EntityRecord | tuple[int, int, str]) -> Entity:
    if isinstance(entity, Mapping):
        return Entity(entity["start"], entity["end"], entity["entity_group"])
    return Entity(*entity)


def as_examples(records: Iterable[ExampleLike], caller: str) -> list[Example]:
    if isinstance(records, str) or hasattr(records, "__fspath__"):
        raise TypeError(f"{caller} takes examples, not a path. Pass read_examples({str(records)!r}).")
    return [as_example(record) for record in records]


def count_mentions(examples: Iterable[Example]) -> Counter[str]:
    return Counter(entity.type for example in examples for entity in example.all_entities)


def entity_types(examples: Iterable[Example]) -> list[str]:
    names = sorted(count_mentions(examples))
    if len(names) > MAX_TYPES:
        raise ValueError(
            f"The labels hold {len(names)} types, and the limit is {MAX_TYPES}. Is the label column right?"
        )
    return names
