"""A head that gives each type its own context and shares all else, so it takes any types in any order."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from transformers import initialization as init

from .batches import EncodedBatch
from .configuration_fewshot_ner import FewShotNerConfig
from .crf import Transitions, constrain
from .heads import Head

# A tag's kind is O, B or I. A word scores the kinds of the word before it, of itself and of the next. The context has a
# row ψ for each of those nine scores, and then a row φ for `O` and for each type.
NUM_KINDS = 3
_NUM_VOTES = 3 * NUM_KINDS
_BOUNDARY_SIZE = 128
_INITIAL_SHARPNESS = 9.0
_KIND_STEP_SHARE = 0.25
_UNTRAINED_OUTSIDE_BIAS = 5.0
# Adam moves each weight by about the learning rate, which in a short run would leave these few where they started.
_RATE_FACTORS = {"kind_transitions": 30, "log_sharpness": 20, "log_step_sizes": 20, "layer_mix": 10, "feature_scale": 5}


class PerTypeStates(NamedTuple):
    directions: Tensor  # [tasks, words, hidden], at unit length
    votes: Tensor  # [tasks, votes, words]
    has_previous: Tensor  # [tasks, 1, words]


def _sentence_means(values: Tensor, is_first: Tensor) -> Tensor:
    """Give each word the mean over its sentence: [tasks, words, n] -> the same."""
    flat, sentence = values.flatten(0, 1), is_first.flatten().cumsum(0) - 1
    sizes = torch.zeros_like(sentence).index_add(0, sentence, torch.ones_like(sentence))
    sums = torch.zeros_like(flat).index_add(0, sentence, flat)
    return (sums / sizes.clamp(min=1)[:, None]).index_select(0, sentence).view_as(values)


class PerTypeHead(Head):
    """The emission of type c and kind k is τ h·φ_c, plus τ h·ψ_k + b_k(x) from the word and from each neighbour.

    x is a word's standardised mix of layers, h is x under a learned metric at unit length, and b is a small network
    that finds boundaries. φ_c starts at the mean direction of the type's mentions, and ψ at zero.
    """

    feature_mean: Tensor
    feature_std: Tensor

    def __init__(self, config: FewShotNerConfig) -> None:
        super().__init__()
        layers, width = len(config.encoder_layers), config.encoder_width
        rank = min(config.head_size, width // 4)
        self.inner_learning_rate, self.sentence_weight = config.inner_learning_rate, config.sentence_weight
        self.register_buffer("feature_mean", torch.empty(layers, width))
        self.register_buffer("feature_std", torch.empty(layers, width))
        self.layer_mix = nn.Parameter(torch.empty(layers))
        self.feature_scale = nn.Parameter(torch.empty(width))
        self.metric_down = nn.Linear(width, rank, bias=False)
        self.metric_up = nn.Linear(rank, width, bias=False)
        self.boundary_hidden = nn.Linear(width, _BOUNDARY_SIZE)
        self.boundary_output = nn.Linear(_BOUNDARY_SIZE, _NUM_VOTES)
        self.dropout = nn.Dropout(config.head_dropout)
        self.log_sharpness = nn.Parameter(torch.empty(()))
        self.log_step_sizes = nn.Parameter(torch.empty(2))  # for ψ and for φ
        self.kind_transitions = nn.Parameter(torch.empty(NUM_KINDS, NUM_KINDS, 2))  # [from, to, same type]

    def reset_parameters(self) -> None:
        init.zeros_(self.feature_mean)
        init.ones_(self.feature_std)
        init.constant_(self.layer_mix, 1.2 / len(self.layer_mix))
        init.ones_(self.feature_scale)
        for layer in (self.metric_down, self.boundary_hidden):
            init.normal_(layer.weight, std=(3 * layer.in_features) ** -0.5)
        # With these at zero, the untrained head is a nearest-mean classifier and does not depend on the seed.
        for weight in (
            self.metric_up.weight,
            self.boundary_hidden.bias,
            self.boundary_output.weight,
            self.kind_transitions,
        ):
            init.zeros_(weight)
        init.copy_(self.boundary_output.bias, (torch.arange(_NUM_VOTES) == NUM_KINDS).float())  # favours `O`
        init.constant_(self.log_sharpness, math.log(_INITIAL_SHARPNESS))
        init.copy_(self.log_step_sizes, (self.inner_learning_rate * torch.tensor([_KIND_STEP_SHARE, 1.0])).log())

    @torch.no_grad()
    def calibrate(self, batches: Iterable[EncodedBatch]) -> None:
        """Standardise the features, and start the metric by damping the directions that vary most within a type."""
        words = [
            (batch.features[task][is_known], batch.labels[task][is_known])
            for batch in batches
            for task, is_known in enumerate(batch.labels >= 0)
        ]
        self.standardize(torch.cat([features for features, _ in words]))
        residuals = []
        for features, labels in words:
            mixed, types = self._mix(features), (labels + 1) // 2
            residuals += [(group := mixed[types == type_id]) - group.mean(0) for type_id in types.unique() if type_id]
        within = torch.cat(residuals).cpu().double()
        variances, axes = torch.linalg.eigh(within.T @ within / len(within))
        rank = self.metric_down.out_features
        gains = (variances + variances.mean() + 1e-12).rsqrt()
        self.metric_down.weight.copy_(axes[:, -rank:].T)
        self.metric_up.weight.copy_(axes[:, -rank:] * (gains[-rank:] / gains[-rank - 1] - 1))

    @torch.no_grad()
    def prepare_untrained_use(self) -> None:
        """`O` words point every way, so their mean is near none of them. Untrained, only a bias makes up for that."""
        self.boundary_output.bias[NUM_KINDS] = _UNTRAINED_OUTSIDE_BIAS

    @torch.no_grad()
    def standardize(self, features: Tensor) -> None:
        """Take the mean and the spread from features [words, layers, hidden]."""
        std, mean = torch.std_mean(features, dim=0, correction=0)
        self.feature_mean.copy_(mean)
        # Some encoders have dimensions that hardly vary, and dividing by nearly nothing would let them rule.
        self.feature_std.copy_(std.maximum(0.1 * std.mean(-1, keepdim=True)) + 1e-6)

    def rate_factor(self, name: str) -> float:
        return _RATE_FACTORS.get(name, 1)

    def _mix(self, features: Tensor) -> Tensor:
        weights = self.layer_mix[:, None] / self.feature_std
        mixed = -(self.feature_mean * weights).sum(0)
        for layer, weight in zip(features.unbind(-2), weights, strict=True):
            mixed = torch.addcmul(mixed, layer, weight)
        return mixed

    def prepare(self, features: Tensor, is_first: Tensor) -> PerTypeStates:
        mixed = self._mix(features)
        # With a single mention to go by, the sentence's topic is evidence of the type too.
        in_context = mixed + self.sentence_weight * _sentence_means(mixed, is_first) if self.sentence_weight else mixed
        scaled = in_context * self.feature_scale
        directions = nn.functional.normalize(scaled + self.metric_up(self.metric_down(scaled)), dim=-1)
        votes = self.boundary_output(self.dropout(nn.functional.gelu(self.boundary_hidden(mixed))))
        return PerTypeStates(directions, votes.mT, ~is_first[:, None])

    def context_shape(self, num_types: int) -> tuple[int, ...]:
        return _NUM_VOTES + 1 + num_types, len(self.feature_scale)

    def initial_context(self, states: PerTypeStates, support: EncodedBatch) -> Tensor:
        labels, dtype = support.labels, states.directions.dtype
        types = torch.arange(support.num_types + 1, device=labels.device)
        belongs = ((labels + 1) // 2)[:, None] == types[:, None]  # [tasks, types, words]
        # Every mention counts the same, however many words it has.
        mention = ((labels > 0) & (labels % 2 == 1)).cumsum(1) * (labels > 0)
        lengths = labels.new_zeros(len(labels), labels.shape[1] + 1).scatter_add_(1, mention, (labels >= 0).long())
        weights = belongs.to(dtype) / lengths.gather(1, mention).clamp(min=1)[:, None]
        return nn.functional.pad(nn.functional.normalize(weights @ states.directions, dim=-1), (0, 0, _NUM_VOTES, 0))

    def add_names(self, context: Tensor, names: Tensor, weights: Tensor) -> Tensor:
        """Pull each φ towards its type's name. `names` is [types, layers, hidden], and `weights` [types]."""
        directions = self.prepare(names[None], torch.ones_like(weights, dtype=torch.bool)[None]).directions
        # Only how the names differ is evidence, so "Type1" and "Type2" nearly cancel.
        is_used = (weights > 0)[:, None]
        differences = directions - (directions * is_used).sum(1, keepdim=True) / is_used.sum().clamp(min=1)
        fixed, types = context.split([_NUM_VOTES + 1, len(names)], dim=1)
        return torch.cat([fixed, nn.functional.normalize(types + weights[:, None] * differences, dim=-1)], dim=1)

    def step_size(self, num_types: int) -> Tensor:
        for_kinds, for_types = self.log_step_sizes.exp()
        return torch.cat([for_kinds.expand(_NUM_VOTES), for_types.expand(num_types + 1)])[:, None]

    def _kinds_and_types(self, num_types: int) -> tuple[Tensor, Tensor]:
        tags = torch.arange(2 * num_types + 1, device=self.layer_mix.device)
        return (2 - tags % 2) * (tags > 0), (tags + 1) // 2

    def emissions(self, states: PerTypeStates, context: Tensor, num_types: int) -> Tensor:
        kinds, types = self._kinds_and_types(num_types)
        scores = (context * self.log_sharpness.exp()) @ states.directions.mT  # [tasks, context rows, words]
        votes, type_scores = scores.split([_NUM_VOTES, num_types + 1], 1)
        for_previous, for_itself, for_next = (votes + states.votes).chunk(3, 1)
        # A task's first word has no previous one, so nothing rolls around the ends.
        from_neighbours = for_next.roll(1, 2) * states.has_previous + (for_previous * states.has_previous).roll(-1, 2)
        return (type_scores.index_select(1, types) + (for_itself + from_neighbours).index_select(1, kinds)).mT

    def transitions(self, num_types: int) -> Transitions:
        kinds, types = self._kinds_and_types(num_types)
        index = (kinds[:, None] * NUM_KINDS + kinds) * 2 + (types[:, None] == types)
        between = self.kind_transitions.flatten().index_select(0, index.flatten()).view_as(index)
        edge = between.new_zeros(len(kinds))
        return constrain(Transitions(edge, between, edge))
