"""Label a pool with a tagger, and keep what it is sure of (RDANER, Algorithm 1)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from ..models.crf import marginals, viterbi
from ..models.pipeline_decoding import Emitted
from ..models.pipeline_ner import NerPipeline
from ..models.text_documents import Document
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
        soft_labels: The probabilities of all the tags [words, tags], if they were asked for.
    """

    sentence: Example
    types: Sequence[str]
    spans: list[ScoredSpan]
    marginal: np.ndarray
    soft_labels: torch.Tensor | None = None

    def labelled(self, rule: str, threshold: float, span_threshold: float | None = None) -> Example:
        """An entity is kept or doubted as a whole, so the result always holds valid spans."""
        words = self.sentence.words
        span_threshold = threshold if span_threshold is None else span_threshold
        if rule == "outside":
            kept = [span for span in self.spans if self.marginal[span.start : span.end].min() >= span_threshold]
            is_doubtful = np.zeros(len(words), dtype=bool)
        else:
            kept = [span for span in self.spans if span.score >= span_threshold]
            is_doubtful = self.marginal < threshold
            for span in self.spans:
                is_doubtful[span.start : span.end] = span.score < span_threshold
        edges = np.flatnonzero(np.diff(is_doubtful, prepend=False, append=False)).reshape(-1, 2)
        return replace(
            self.sentence,
            entities=tuple(Entity(words[start][0], words[end - 1][1], self.types[id_]) for start, end, id_, _ in kept),
            unlabelled=tuple((words[first][0], words[last - 1][1]) for first, last in edges),
        )


def guess_labels(tagger: NerPipeline, sentences: Sequence[Example], *, is_soft: bool = False) -> list[Guess]:
    """Tag the sentences, shared out among the processes."""

    def guess_all(own: Sequence[Example]) -> list[Guess]:
        starts = range(0, len(own), _SENTENCES_PER_GROUP)
        return [
            guess for start in starts for guess in _guess(tagger, own[start : start + _SENTENCES_PER_GROUP], is_soft)
        ]

    return map_in_shards(guess_all, sentences)


@torch.no_grad()
def _guess(tagger: NerPipeline, sentences: Sequence[Example], is_soft: bool) -> list[Guess]:
    chains = tagger.word_encoder([sentence.encoder_words for sentence in sentences], then=tagger.model.word_emissions)
    return guess_from_emissions(tagger, sentences, chains, is_soft=is_soft)


def guess_from_emissions(
    tagger: NerPipeline, sentences: Sequence[Example], chains: Sequence[torch.Tensor], *, is_soft: bool = False
) -> list[Guess]:
    """The layout and the rules hold as they do in tagging, so a sure match is a certain label."""
    emitted = []
    for sentence, chain in zip(sentences, chains, strict=True):
        document = Document.from_pieces(sentence.text, sentence.words, tagger.model.config.crossed_borders)
        emitted.append(Emitted(document, chain[:, None].float().cpu().numpy()))
    decoded = replace(tagger.decoder, score_calibration=None).outer_level(emitted)

    transitions = tagger.model.transitions()
    emissions = pad_sequence([torch.from_numpy(chain.levels[0]) for chain in decoded], batch_first=True)
    emissions = emissions.to(transitions.start.device)
    lengths = torch.tensor([len(chain) for chain in chains])
    mask = (torch.arange(emissions.shape[1]) < lengths[:, None]).to(emissions.device)
    path = viterbi(emissions, mask, transitions).clamp(min=0)[..., None]
    probabilities = marginals(emissions, mask, transitions).cpu()  # [sentences, words, tags]
    confidence = probabilities.gather(2, path.cpu())[..., 0].numpy()
    guesses = []
    for index, sentence in enumerate(sentences):
        words = slice(len(sentence.words))
        soft_labels = probabilities[index, words].half() if is_soft else None
        marginal = confidence[index, words].copy()
        guesses.append(Guess(sentence, tagger.entity_types, decoded[index].spans, marginal, soft_labels))
    return guesses
