"""Label a pool with a tagger, and keep what it is sure of (RDANER, Algorithm 1)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from ..models.crf import marginals, viterbi
from ..models.crf_decoding import decode
from ..models.pipeline_ner import NerPipeline
from ..models.text_example import Entity, Example
from ..models.text_tags import ScoredSpan
from ..training.processes import map_in_shards

RULES = ("unlabelled", "outside")
_SENTENCES_PER_GROUP = 256


@dataclass(frozen=True)
class Guess:
    """A tagger's best labelling of one sentence.

    Attributes:
        marginal: Each word's probability of its tag, by the CRF. The paper takes the softmax of the emissions, but a
            CRF that is trained under constraints spreads an entity's evidence over its words, so that would lose most.
    """

    sentence: Example
    types: Sequence[str]
    spans: list[ScoredSpan]
    marginal: np.ndarray

    def labelled(self, rule: str, threshold: float, span_threshold: float | None = None) -> Example:
        """An entity is kept or doubted as a whole, so the result always holds valid spans.

        Args:
            span_threshold: For entities, if it differs from that for other words.
        """
        words = self.sentence.words
        least = threshold if span_threshold is None else span_threshold
        if rule == "outside":
            kept = [span for span in self.spans if self.marginal[span.start : span.end].min() >= least]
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


def guess_labels(tagger: NerPipeline, sentences: Sequence[Example]) -> list[Guess]:
    """Tag the sentences, shared out among the processes."""

    def guess_all(own: Sequence[Example]) -> list[Guess]:
        starts = range(0, len(own), _SENTENCES_PER_GROUP)
        return [guess for start in starts for guess in _guess(tagger, own[start : start + _SENTENCES_PER_GROUP])]

    return map_in_shards(guess_all, sentences)


@torch.no_grad()
def _guess(tagger: NerPipeline, sentences: Sequence[Example]) -> list[Guess]:
    chains = tagger.word_encoder([sentence.encoder_words for sentence in sentences], then=tagger.model.word_emissions)
    return guess_from_emissions(tagger, sentences, chains)


def guess_from_emissions(
    tagger: NerPipeline, sentences: Sequence[Example], chains: Sequence[torch.Tensor]
) -> list[Guess]:
    transitions = tagger.model.transitions()
    emissions = pad_sequence(list(chains), batch_first=True)
    lengths = torch.tensor([len(chain) for chain in chains])
    mask = (torch.arange(emissions.shape[1]) < lengths[:, None]).to(emissions.device)
    path = viterbi(emissions, mask, transitions).clamp(min=0)[..., None]
    confidence = marginals(emissions, mask, transitions).gather(2, path)[..., 0].cpu().numpy()
    rows = zip(sentences, decode(chains, transitions), confidence, strict=True)
    return [Guess(each, tagger.entity_types, spans, row[: len(each.words)].copy()) for each, spans, row in rows]
