"""spaCy's DocBin. It needs the `spacy` extra, which is imported only for such a file."""

import itertools
import logging
import zlib
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import TYPE_CHECKING

from ...models.text_example import Example
from ..records import RawSpan, SpanRecord
from ..report import BadRecord, InputError, quote_all
from ..source import Source
from ..textfile import EXPANSION_ALLOWANCE, MAX_EXPANSION

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span
    from spacy.vocab import Vocab

logger = logging.getLogger(__name__)

# `doc.ents` cannot overlap, so nested entities go in the span group that spaCy's span categoriser reads.
NESTED_GROUP = "sc"
_ZLIB_MAGIC = b"\x78\x9c"


def recognises(source: Source) -> bool:
    return source.suffix == ".spacy" or source.magic.startswith(_ZLIB_MAGIC)


def read(source: Source) -> Iterator[SpanRecord]:
    spacy = _import_spacy()
    data = source.path.read_bytes()
    try:
        unpacker = zlib.decompressobj()
        unpacker.decompress(data, max(EXPANSION_ALLOWANCE, MAX_EXPANSION * len(data)))
        if unpacker.unconsumed_tail:
            raise ValueError(f"it expands more than {MAX_EXPANSION}-fold")
        docs = list(spacy.tokens.DocBin().from_bytes(data).get_docs(spacy.vocab.Vocab()))
    except Exception as error:  # spaCy lets through whatever zlib, msgpack and numpy raise
        raise source.report.refuse(f"this DocBin cannot be read: {error}.") from error
    has_entities = any(doc.ents for doc in docs)
    for number, doc in enumerate(docs, start=1):
        try:
            yield _record(f"document {number}", doc, source.options.label_column, has_entities)
        except BadRecord as error:
            source.report.fault(f"document {number}", error)


def _record(place: str, doc: "Doc", group: str | None, has_entities: bool) -> SpanRecord:
    """A file with no `doc.ents` may have its entities in a span group."""
    entities: Sequence[Span] = doc.ents
    unlabelled = []
    if group or (doc.spans and not has_entities):
        if (group and group not in doc.spans) or (not group and len(doc.spans) > 1):
            raise BadRecord(f"its span groups are {quote_all(doc.spans)}. Choose one with --label-column.")
        entities = list(doc.spans[group or next(iter(doc.spans))])
    elif doc.has_annotation("ENT_IOB"):
        unlabelled = [(token.idx, token.idx + len(token)) for token in doc if not token.ent_iob and not token.is_space]
    spans = [RawSpan(span.start_char, span.end_char, span.label_) for span in entities]
    every_level = [RawSpan(span.start_char, span.end_char, span.label_) for span in doc.spans.get(NESTED_GROUP, ())]
    if spans and not group and set(spans) < set(every_level):
        spans = every_level
    return SpanRecord(place, doc.text, spans, unlabelled=tuple(unlabelled), has_exact_offsets=True)


def write(examples: Sequence[Example]) -> bytes:
    spacy = _import_spacy()
    if any(example.labelled_types is not None for example in examples):
        logger.warning("DocBin cannot say that a record is labelled for only some types. JSON Lines can.")
    vocab = spacy.vocab.Vocab()
    docs = spacy.tokens.DocBin()
    for example in examples:
        try:
            docs.add(_doc(example, vocab))
        except UnicodeError:
            raise InputError(f"{example.origin}: DocBin cannot hold half of a surrogate pair.") from None
    return docs.to_bytes()


def _doc(example: Example, vocab: "Vocab") -> "Doc":
    """Whatever lies between two words is a token of its own, but for one plain space."""
    spans = [*example.words, *((entity.start, entity.end) for entity in example.all_entities), *example.unlabelled]
    edges: list[int] = sorted({0, len(example.text), *itertools.chain.from_iterable(spans)})
    words: list[str] = []
    spaces: list[bool] = []
    for start, end in itertools.pairwise(edges):
        if example.text[start:end] == " " and spaces and not spaces[-1]:
            spaces[-1] = True
        else:
            words.append(example.text[start:end])
            spaces.append(False)
    doc = _import_spacy().tokens.Doc(vocab, words=words, spaces=spaces)
    entities = [doc.char_span(start, end, name, alignment_mode="expand") for start, end, name in example.entities]
    missing = [doc.char_span(start, end, alignment_mode="contract") for start, end in example.unlabelled]
    doc.set_ents(entities, missing=[span for span in missing if span], default="outside")
    if example.inner_entities:
        doc.spans[NESTED_GROUP] = [doc.char_span(*entity, alignment_mode="expand") for entity in example.all_entities]
    return doc


def _import_spacy() -> ModuleType:
    try:
        import spacy
    except ModuleNotFoundError:
        raise InputError("DocBin needs spaCy. Install the package's `spacy` extra: pip install spacy") from None
    return spacy
