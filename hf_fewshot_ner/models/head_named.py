"""The starters' head: `per_type`, with a context that can start from a type's name or description alone."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, softplus
from transformers import initialization as init

from .configuration_fewshot_ner import FewShotNerConfig
from .head_base import Phrase, Support
from .head_batches import EncodedBatch
from .head_per_type import NUM_VOTES, PerTypeHead, PerTypeStates
from .text_tag_ids import OUTSIDE_ID
from .text_types import name_words
from .text_words import spaced_words, split_words

_BEFORE_PHRASE = (" about", " the")
_MOST_TERMS = 24
_INITIAL_NAME_TRUST = 0.5
_AGREEMENT_GAIN = 3.0
_RATE_FACTORS = {"name_trust": 20, "outside_trust": 20, "agreement_slope": 20, "name_map.weight": 0.3}


class NamedHead(PerTypeHead):
    """The encoder reads a type's name as it reads a word, and a learned map turns that into a direction.

    With no labels, φ is that direction, and `O` and ψ have learned values. With n mentions, φ starts at the unit length
    of √n × their mean + w × the name's direction. The better the two agree, the larger w is, so labels outweigh a
    misleading name.
    """

    default_settings: ClassVar[Mapping[str, object]] = {
        "inner_learning_rate": 0.04,
        "train_inner_steps": 2,
        "head_dropout": 0.0,
    }
    reads_names = True

    def __init__(self, config: FewShotNerConfig) -> None:
        super().__init__(config)
        width = config.encoder_width
        self.name_map = nn.Linear(width, width)
        self.outside_direction = nn.Parameter(torch.empty(width))
        self.kind_directions = nn.Parameter(torch.empty(NUM_VOTES, width))
        self.name_trust = nn.Parameter(torch.empty(()))
        self.outside_trust = nn.Parameter(torch.empty(()))
        self.agreement_slope = nn.Parameter(torch.empty(()))

    def reset_parameters(self) -> None:
        super().reset_parameters()
        for weight in (*self.name_map.parameters(), self.kind_directions, self.outside_trust, self.agreement_slope):
            init.zeros_(weight)
        init.constant_(self.outside_direction, len(self.outside_direction) ** -0.5)
        init.constant_(self.name_trust, _INITIAL_NAME_TRUST)

    @torch.no_grad()
    def calibrate_names(self, batches: Sequence[EncodedBatch], names: Tensor) -> None:
        """Start `O` at its words' mean, and take from each name what all of `names` [n, layers, hidden] share."""
        outside = []
        for batch in batches:
            outside.append(self.prepare(batch.features, batch.is_first).directions[batch.labels == OUTSIDE_ID])
        self.outside_direction.copy_(normalize(torch.cat(outside).mean(0), dim=0))
        self.name_map.bias.copy_(-self.directions_of(names).mean(0))

    def rate_factor(self, name: str) -> float:
        return _RATE_FACTORS.get(name, super().rate_factor(name))

    def type_phrases(self, name: str, description: str, config: FewShotNerConfig) -> list[Phrase]:
        parts = name_words(name), spaced_words(description, split_words(description))
        return [_phrase(words) for words in parts if words]

    def term_phrases(self, terms: Sequence[str]) -> list[Phrase]:
        sample = terms[:: len(terms) // _MOST_TERMS + 1]
        return [_phrase(spaced_words(term, split_words(term))) for term in sample]

    def type_directions(self, phrases: Sequence[Tensor]) -> Tensor:
        """Return [types, hidden], from each type's [phrases, layers, hidden]. A type with no phrase gets zeros."""
        directions = self.directions_of(torch.cat(list(phrases)))
        directions = normalize(directions + self.name_map(directions), dim=-1)
        sums = [own.sum(0) for own in directions.split([len(own) for own in phrases])]
        return normalize(torch.stack(sums), dim=-1)

    def context_from_names(self, names: Tensor) -> Tensor:
        """[tasks, types, hidden] -> [tasks, context rows, hidden]"""
        learned = torch.cat([self.kind_directions, normalize(self.outside_direction, dim=0)[None]])
        return torch.cat([learned.expand(len(names), -1, -1), names], dim=1)

    def context_from_both(self, states: PerTypeStates, support: EncodedBatch, names: Tensor) -> Tensor:
        """Return each task's starting context, given `names` [tasks, types, hidden], or one row that all share."""
        kinds, priors = self.context_from_names(names).split([NUM_VOTES, support.num_types + 1], dim=1)
        means = self.class_means(states, support)  # [tasks, classes, hidden]
        evidence = nn.functional.pad(support.mention_counts(), (1, 0), value=1).sqrt()  # [tasks, classes]

        agreement = (means * priors).sum(-1)[:, 1:]
        name_trust = self.name_trust + _AGREEMENT_GAIN * self.agreement_slope * agreement
        trust = softplus(torch.cat([self.outside_trust.expand(len(means), 1), name_trust], dim=1))
        classes = normalize(evidence[..., None] * means + trust[..., None] * priors, dim=-1)
        return torch.cat([kinds.expand(len(means), -1, -1), classes], dim=1)

    def initial_context(self, states: PerTypeStates, support: EncodedBatch) -> Tensor:
        no_names = self.outside_direction.new_zeros(1, support.num_types, len(self.outside_direction))
        return self.context_from_both(states, support, no_names)

    def fit_context(self, support: Support, config: FewShotNerConfig, steps: int | None) -> Tensor:
        if support.batch is None:
            return self.context_from_names(self._prior_directions(support))
        return super().fit_context(support, config, steps)

    def _starting_context(self, states: PerTypeStates, support: Support, config: FewShotNerConfig) -> Tensor:
        assert support.batch is not None
        return self.context_from_both(states, support.batch, self._prior_directions(support))

    def _prior_directions(self, support: Support) -> Tensor:
        """Return [1, types, hidden]. Terms are read as mentions."""
        directions = self.outside_direction.new_zeros(len(support.phrases), len(self.outside_direction))
        if any(map(len, support.phrases)):
            directions = self.type_directions(support.phrases)
        for index, terms in enumerate(support.terms):
            if len(terms):
                directions[index] = normalize(self.directions_of(terms).mean(0), dim=0)
        return directions[None]


def _phrase(words: Sequence[str]) -> Phrase:
    return Phrase((*_BEFORE_PHRASE, *words), own=slice(len(_BEFORE_PHRASE), None))
