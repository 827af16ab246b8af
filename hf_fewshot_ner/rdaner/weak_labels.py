"""Label a pool with a tagger, and keep what it is sure of (RDANER, Algorithm 1)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from ..models.batches import encoder_words
from ..models.crf import IMPOSSIBLE, marginals, viterbi
from ..models.decoding import ScoredSpan, decode
from ..models.example import Entity, Example
from ..training.processes import map_in_shards

RULES = ("unlabelled", "outside")
_SENTENCES_PER_GROUP = 256


@dataclass(frozen=True)
class Guess:
    """A tagger's best labelling of one sentence.

    Attributes:
        marginal: Each word's probability of its tag, by the CRF.
        softmax: The same from the word's emissions alone, which is the paper's confidence.
    """

    sentence: Example
    types: Sequence[str]
    spans: list[ScoredSpan]
    marginal: np.ndarray
    softmax: np.ndarray

    def labelled(self, rule: str, threshold: float, span_threshold: float | None = None) -> Example:
        """An entity is kept or doubted as a whole, so the result always holds valid spans.

        Args:
            span_threshold: For entities, if it differs from that for other words.
        """
        words, least = self.sentence.words, threshold if span_threshold is None else span_threshold
        if rule == "outside":
            kept = [span for span in self.spans if self.softmax[span.start : span.end].min() >= least]
            is_doubtful = np.zeros(len(words), dtype=bool)
        else:
            kept = [span for span in self.spans if span.score >= least]
            is_doubtful = self.marginal < threshold
            for span in self.spans:
                is_doubtful[span.start : span.end] = span.score < least
        edges = np.flatnonzero(np.diff(is_doubtful, prepend=False, append=False)).reshape(-1, 2)
        return replace(
            self.sentence,
            entities=tuple(Entity(words[start][0], words[end - 1][1], self.types[id_]) for start, end, id_, _ in kept),
            unlabelled=tuple((words[first][0], words[last - 1][1]) for first, last in edges),
        )


def guess_labels(tagger: Any, sentences: Sequence[Example]) -> list[Guess]:
    """Tag the sentences, shared out among the processes."""

    def guess_all(own: Sequence[Example]) -> list[Guess]:
        starts = range(0, len(own), _SENTENCES_PER_GROUP)
        return [guess for start in starts for guess in _guess(tagger, own[start : start + _SENTENCES_PER_GROUP])]

    return map_in_shards(guess_all, sentences)


@torch.no_grad()
def _guess(tagger: Any, sentences: Sequence[Example]) -> list[Guess]:
    chains = tagger.word_encoder([encoder_words(sentence) for sentence in sentences], then=tagger.model.word_emissions)
    return guess_from_emissions(tagger, sentences, chains)


def guess_from_emissions(tagger: Any, sentences: Sequence[Example], chains: Sequence[torch.Tensor]) -> list[Guess]:
    transitions = tagger.model.transitions()
    emissions, lengths = pad_sequence(list(chains), batch_first=True), torch.tensor([len(chain) for chain in chains])
    mask = (torch.arange(emissions.shape[1]) < lengths[:, None]).to(emissions.device)
    path = viterbi(emissions, mask, transitions).clamp(min=0)[..., None]
    # Training never lowers the emission of a tag that the CRF forbids there, so only the allowed tags compete.
    moves = torch.cat([transitions.start.expand(len(path), 1, -1), transitions.between[path[:, :-1, 0]]], 1)
    softmax = emissions.masked_fill(moves < IMPOSSIBLE / 2, -torch.inf).softmax(-1)
    by_crf, by_softmax = (
        probabilities.gather(2, path)[..., 0].cpu().numpy()
        for probabilities in (marginals(emissions, mask, transitions), softmax)
    )
    return [
        Guess(sentence, tagger.entity_types, spans, by_crf[row, :length].copy(), by_softmax[row, :length].copy())
        for row, (sentence, spans, length) in enumerate(
            zip(sentences, decode(chains, transitions), lengths, strict=True)
        )
    ]
