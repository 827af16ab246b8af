"""From emissions to a document's entities, under its layout and the tagger's rules. Imports no torch."""

import itertools
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from .crf_calibration import calibrated
from .crf_constraints import confine_type, end_at_borders, require_span, stay_within
from .crf_decoding import TransitionArrays, decode, join_word_pieces
from .forwarded import Forwarded
from .pipeline_inputs import checked_threshold
from .text_documents import Document
from .text_example import TaggedEntity
from .text_layout import CrossedBorders
from .text_rules import Match, Rules, find_matches, sure_matches
from .text_tags import ScoredSpan
from .text_words import Offsets

# A match gives way only to a longer entity that the model is fairly sure of. Chosen on dev files.
_LEAST_HOLDER_SCORE = 0.8


class Emitted(NamedTuple):
    """A document with its emissions [pieces, levels, tags]. Only a nested tagger has a second level."""

    document: Document
    emissions: np.ndarray


@dataclass
class Chain:
    """One document while it is decoded. `matches` are keyed by their range of words and their type's index."""

    document: Document
    levels: list[np.ndarray]
    matches: dict[tuple[int, int, int], Match]
    spans: list[ScoredSpan]


@dataclass(frozen=True)
class Decoder:
    """The part of a tagger after its head. Its fields but `transitions` are those of the config."""

    transitions: TransitionArrays
    entity_types: Sequence[str]
    threshold: float = 0.0
    score_calibration: Sequence[float] | None = None
    crossed_borders: CrossedBorders | None = None
    rules: Rules | None = None

    @classmethod
    def from_settings(cls, settings: Mapping[str, Forwarded], transitions: TransitionArrays) -> "Decoder":
        return cls(transitions, **{field.name: settings[field.name] for field in fields(cls) if field.name in settings})

    def __call__(
        self, emitted: Iterable[Emitted], threshold: float | None = None, ignore_labels: Sequence[str] = ()
    ) -> list[list[TaggedEntity]]:
        """Return each document's entities in order, an outer one before those inside it."""
        least = self.threshold if threshold is None else checked_threshold(threshold)
        chains = self.outer_level(emitted, least)
        self._decode_inner([chain for chain in chains if len(chain.levels) > 1 and chain.spans])
        return [self._entities(chain, least, ignore_labels) for chain in chains]

    def outer_level(self, emitted: Iterable[Emitted], threshold: float = 0.0) -> list[Chain]:
        """Return each document with its outermost spans, and with its emissions as the constraints leave them."""
        chains = [self._constrained(document, emissions) for document, emissions in emitted]
        self._decode_outer(chains)
        self._decode_outer([chain for chain in chains if self._require_matches(chain, threshold)])
        return chains

    def _constrained(self, document: Document, emissions: np.ndarray) -> Chain:
        if not document.words:
            return Chain(document, [emissions[:, 0]], {}, [])
        levels = []
        matches = self._matches(document)
        for level in emissions.transpose(1, 0, 2):
            if document.owners:
                level = join_word_pieces(level, document.owners, self.transitions)
            level = level.copy()
            end_at_borders(level, document.words, document.borders, self.entity_types, self.crossed_borders or {})
            for type_id in self._rule_only_types():
                confine_type(level, type_id, [(first, last) for first, last, own in matches if own == type_id])
            levels.append(level)
        return Chain(document, levels, matches, [])

    def _rule_only_types(self) -> list[int]:
        return [self.entity_types.index(name) for name, rule in (self.rules or {}).items() if rule["only"]]

    def _matches(self, document: Document) -> dict[tuple[int, int, int], Match]:
        if not self.rules:
            return {}
        matches: dict[tuple[int, int, int], Match] = {}
        for match in find_matches(self.rules, document.text, document.pieces):
            first, last = _word_range(document.words, match.start, match.end)
            key = first, last, self.entity_types.index(match.type)
            is_whole_words = first < last and (document.words[first][0], document.words[last - 1][1]) == match[:2]
            if is_whole_words and (match.is_sure or key not in matches):
                matches[key] = match
        return self._within_borders(document, matches) if matches and document.borders else matches

    def _within_borders(
        self, document: Document, matches: dict[tuple[int, int, int], Match]
    ) -> dict[tuple[int, int, int], Match]:
        """A term's words may stand in two cells or items by chance. A pattern says for itself what it spans."""
        gaps = sorted(border for border in document.borders if document.text[border.start : border.end].isspace())
        within = {}
        for key, match in matches.items():
            first = bisect_left(gaps, match.start, key=lambda gap: gap.start)
            last = bisect_left(gaps, match.end, key=lambda gap: gap.start)
            crossed = (self.crossed_borders or {}).get(match.type, ())
            if match.rule == "pattern" or all(gap.kind in crossed for gap in gaps[first:last]):
                within[key] = match
        return within

    def _decode_outer(self, chains: list[Chain]) -> None:
        decoded = decode([chain.levels[0] for chain in chains], self.transitions)
        for chain, spans in zip(chains, decoded, strict=True):
            chain.spans = self._allowed(chain, spans)

    def _allowed(self, chain: Chain, spans: list[ScoredSpan]) -> list[ScoredSpan]:
        rule_only = self._rule_only_types()
        allowed = [span for span in spans if span.type_id not in rule_only or span[:3] in chain.matches]
        return calibrated(allowed, self.score_calibration)

    def _require_matches(self, chain: Chain, least: float) -> bool:
        """Hold the CRF to each sure match that no longer entity holds. Return whether there is any."""
        if not chain.matches:
            return False
        holders = [span for span in chain.spans if span.score >= max(least, _LEAST_HOLDER_SCORE)]
        keys = {match: key for key, match in chain.matches.items()}
        required = []
        for first, last, type_id in map(keys.__getitem__, sure_matches(keys)):
            index = bisect_right(holders, first, key=lambda span: span.start) - 1
            if index < 0 or holders[index].end < last or holders[index][:2] == (first, last):
                required.append((first, last, type_id))
        for first, last, type_id in required:
            require_span(chain.levels[0], first, last, type_id)
        return bool(required)

    def _decode_inner(self, chains: list[Chain]) -> None:
        for chain in chains:
            stay_within(chain.levels[1], [span[:2] for span in chain.spans if span.end - span.start > 1])
        decoded = decode([chain.levels[1] for chain in chains], self.transitions)
        for chain, spans in zip(chains, decoded, strict=True):
            outer_ranges = {span[:2] for span in chain.spans}
            inner = [span for span in self._allowed(chain, spans) if span[:2] not in outer_ranges]
            chain.spans = sorted(chain.spans + inner, key=lambda span: (span.start, -span.end))

    def _entities(self, chain: Chain, least: float, ignore_labels: Sequence[str]) -> list[TaggedEntity]:
        text, words = chain.document.text, chain.document.words
        entities = []
        for first, last, type_id, score in chain.spans:
            start, end = words[first][0], words[last - 1][1]
            name = self.entity_types[type_id]
            entity = TaggedEntity(entity_group=name, word=text[start:end], start=start, end=end, score=score)
            match = chain.matches.get((first, last, type_id))
            if match and match.is_sure:
                entity["score"] = match.score
                entity["rule"] = match.rule
            if entity["score"] >= least and name not in ignore_labels:
                entities.append(entity)
        return entities


def by_document(documents: Sequence[Document], emissions: Iterable[np.ndarray]) -> list[Emitted]:
    """Join the emissions of each document's sentences."""
    sentences = iter(emissions)
    emitted = []
    for document in documents:
        own = list(itertools.islice(sentences, len(document.sentences)))
        emitted.append(Emitted(document, np.concatenate(own) if own else np.zeros((0, 1, 1))))
    return emitted


def _word_range(words: Sequence[Offsets], start: int, end: int) -> Offsets:
    return bisect_right(words, start, key=lambda word: word[1]), bisect_left(words, end, key=lambda word: word[0])
