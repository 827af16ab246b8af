"""A head that gives each type its own context and shares all else, so it takes any types in any order."""

import copy
import math
from collections.abc import Iterable, Mapping
from typing import ClassVar, NamedTuple, Self

import torch
from torch import Tensor, nn
from transformers import initialization as init

from .configuration_fewshot_ner import FewShotNerConfig
from .crf import Transitions, constrain
from .head_base import Head, Phrase, Support
from .head_batches import EncodedBatch
from .head_solver import most_probable_context
from .text_tag_ids import NUM_KINDS, OUTSIDE_ID, begins, class_of, count_tags
from .text_types import name_words

# A tag's kind is O, B or I. A word scores the kinds of the word before it, of itself and of the next. The context has a
# row ψ for each of those nine scores, and then a row φ for `O` and for each type.
NUM_VOTES = 3 * NUM_KINDS
_BOUNDARY_SIZE = 128
_INITIAL_SHARPNESS = 9.0
_KIND_STEP_SHARE = 0.25
_UNTRAINED_OUTSIDE_BIAS = 5.0
_SOLVER_STEPS = 40
_BEFORE_NAME = (" It", " is", " about", " the")
# Adam moves each weight by about the learning rate, which in a short run would leave these few where they started.
_RATE_FACTORS = {"kind_transitions": 30, "log_sharpness": 20, "log_step_sizes": 20, "layer_mix": 10, "feature_scale": 5}


class PerTypeStates(NamedTuple):
    directions: Tensor  # [tasks, words, hidden], at unit length
    votes: Tensor  # [tasks, votes, words]
    has_previous: Tensor  # [tasks, 1, words]


def _sentence_means(values: Tensor, is_first: Tensor) -> Tensor:
    """Give each word the mean over its sentence: [tasks, words, n] -> the same."""
    flat = values.flatten(0, 1)
    sentence = is_first.flatten().cumsum(0) - 1
    sizes = torch.zeros_like(sentence).index_add(0, sentence, torch.ones_like(sentence))
    sums = torch.zeros_like(flat).index_add(0, sentence, flat)
    return (sums / sizes.clamp(min=1)[:, None]).index_select(0, sentence).view_as(values)


class PerTypeHead(Head[PerTypeStates]):
    """The emission of type c and kind k is τ h·φ_c, plus τ h·ψ_k + b_k(x) from the word and from each neighbour.

    x is a word's standardised mix of layers, h is x under a learned metric at unit length, and b is a small network
    that finds boundaries. φ_c starts at the mean direction of the type's mentions, and ψ at zero.
    """

    default_settings: ClassVar[Mapping[str, object]] = {
        "inner_learning_rate": 0.04,
        "train_inner_steps": 3,
        "eval_inner_steps": 8,
        "type_name_weight": 1.2,
    }
    scales_to_many_examples = True
    feature_mean: Tensor
    feature_std: Tensor

    def __init__(self, config: FewShotNerConfig) -> None:
        super().__init__(config)
        layers, width = len(config.encoder_layers), config.encoder_width
        rank = min(config.head_size, width // 4)
        self.inner_learning_rate = config.inner_learning_rate
        self.sentence_weight = config.sentence_weight
        self.register_buffer("feature_mean", torch.empty(layers, width))
        self.register_buffer("feature_std", torch.empty(layers, width))
        self.layer_mix = nn.Parameter(torch.empty(layers))
        self.feature_scale = nn.Parameter(torch.empty(width))
        self.metric_down = nn.Linear(width, rank, bias=False)
        self.metric_up = nn.Linear(rank, width, bias=False)
        self.boundary_hidden = nn.Linear(width, _BOUNDARY_SIZE)
        self.boundary_output = nn.Linear(_BOUNDARY_SIZE, NUM_VOTES)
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
        init.copy_(self.boundary_output.bias, (torch.arange(NUM_VOTES) == NUM_KINDS).float())  # favours `O`
        init.constant_(self.log_sharpness, math.log(_INITIAL_SHARPNESS))
        init.copy_(self.log_step_sizes, (self.inner_learning_rate * torch.tensor([_KIND_STEP_SHARE, 1.0])).log())

    @torch.no_grad()
    def calibrate(self, batches: Iterable[EncodedBatch]) -> None:
        """Standardise the features, and start the metric by damping the directions that vary most within a type."""
        tasks = []
        for batch in batches:
            for features, labels in zip(batch.features, batch.labels, strict=True):
                tasks.append((features[labels >= 0], class_of(labels[labels >= 0])))
        self.standardize(torch.cat([features for features, _ in tasks]))
        residuals = []
        for features, classes in tasks:
            mixed = self._mix(features)
            for type_class in classes[classes > 0].unique():
                group = mixed[classes == type_class]
                residuals.append(group - group.mean(0))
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
        in_context = mixed
        if self.sentence_weight:  # with a single mention to go by, the sentence's topic is evidence of the type too
            in_context = mixed + self.sentence_weight * _sentence_means(mixed, is_first)
        scaled = in_context * self.feature_scale
        directions = nn.functional.normalize(scaled + self.metric_up(self.metric_down(scaled)), dim=-1)
        votes = self.boundary_output(self.dropout(nn.functional.gelu(self.boundary_hidden(mixed))))
        return PerTypeStates(directions, votes.mT, ~is_first[:, None])

    def context_shape(self, num_types: int) -> tuple[int, ...]:
        return NUM_VOTES + 1 + num_types, len(self.feature_scale)

    def directions_of(self, features: Tensor) -> Tensor:
        """Return h for things that stand alone, such as names: [things, layers, hidden] -> [things, hidden]."""
        is_first = torch.ones(1, len(features), dtype=torch.bool, device=features.device)
        return self.prepare(features[None], is_first).directions[0]

    def entity_likeness(self, features: Tensor) -> Tensor:
        is_first = torch.ones(1, len(features), dtype=torch.bool, device=features.device)
        own_votes = self.prepare(features[None], is_first).votes[0, NUM_KINDS : 2 * NUM_KINDS]  # [kinds, words]
        return 1 - own_votes.softmax(0)[0]

    def class_means(self, states: PerTypeStates, support: EncodedBatch) -> Tensor:
        """Return the mean direction of `O` and of each type, at unit length: [tasks, classes, hidden]."""
        labels = support.labels
        classes = torch.arange(support.num_types + 1, device=labels.device)
        belongs = class_of(labels)[:, None] == classes[:, None]  # [tasks, classes, words]
        # Every mention counts the same, however many words it has.
        mention = begins(labels).cumsum(1) * (labels > OUTSIDE_ID)
        lengths = labels.new_zeros(len(labels), labels.shape[1] + 1).scatter_add_(1, mention, (labels >= 0).long())
        weights = belongs.to(states.directions.dtype) / lengths.gather(1, mention).clamp(min=1)[:, None]
        return nn.functional.normalize(weights @ states.directions, dim=-1)

    def initial_context(self, states: PerTypeStates, support: EncodedBatch) -> Tensor:
        return nn.functional.pad(self.class_means(states, support), (0, 0, NUM_VOTES, 0))

    def add_names(self, context: Tensor, names: Tensor, weights: Tensor) -> Tensor:
        """Pull each φ towards its type's name. `names` is [types, layers, hidden], and `weights` [types]."""
        directions = self.directions_of(names)[None]
        # Only how the names differ is evidence, so "Type1" and "Type2" nearly cancel.
        is_used = (weights > 0)[:, None]
        differences = directions - (directions * is_used).sum(1, keepdim=True) / is_used.sum().clamp(min=1)
        fixed, types = context.split([NUM_VOTES + 1, len(names)], dim=1)
        return torch.cat([fixed, nn.functional.normalize(types + weights[:, None] * differences, dim=-1)], dim=1)

    def type_phrases(self, name: str, description: str, config: FewShotNerConfig) -> list[Phrase]:
        words = name_words(name)
        if not (words and config.type_name_weight):
            return []
        return [Phrase((*_BEFORE_NAME, *words, " ."), own=slice(len(_BEFORE_NAME), -1))]

    def for_task(self, support: Support, config: FewShotNerConfig) -> Self:
        if not config.calibrate_on_support or support.batch is None:
            return self
        head = copy.deepcopy(self)
        head.standardize(support.batch.features[0])
        return head

    def fit_context(self, support: Support, config: FewShotNerConfig, steps: int | None) -> Tensor:
        assert support.batch is not None
        batch = support.batch
        states = self.prepare(batch.features, batch.is_first)
        step_sizes = self.step_size(batch.num_types)
        return most_probable_context(
            lambda context: self.emissions(states, context, batch.num_types),
            batch,
            self.transitions(batch.num_types),
            start=self._starting_context(states, support, config),
            spread=(config.context_prior_variance * step_sizes / step_sizes[-1]).sqrt(),
            steps=_SOLVER_STEPS if steps is None else steps,
        )

    def _starting_context(self, states: PerTypeStates, support: Support, config: FewShotNerConfig) -> Tensor:
        assert support.batch is not None
        context = self.initial_context(states, support.batch)
        if not any(map(len, support.phrases)):
            return context
        names = torch.stack([phrases.sum(0) for phrases in support.phrases])  # zeros for a type with no name
        weights = []
        for phrases, mentions in zip(support.phrases, support.mentions, strict=True):
            weights.append(config.type_name_weight * len(phrases) / max(mentions, 1) ** 0.5)
        return self.add_names(context, names, names.new_tensor(weights))

    def step_size(self, num_types: int) -> Tensor:
        for_kinds, for_types = self.log_step_sizes.exp()
        return torch.cat([for_kinds.expand(NUM_VOTES), for_types.expand(num_types + 1)])[:, None]

    def _kinds_and_classes(self, num_types: int) -> tuple[Tensor, Tensor]:
        tags = torch.arange(count_tags(num_types), device=self.layer_mix.device)
        return (2 - begins(tags)) * (tags > OUTSIDE_ID), class_of(tags)

    def emissions(self, states: PerTypeStates, context: Tensor, num_types: int) -> Tensor:
        kinds, classes = self._kinds_and_classes(num_types)
        scores = (context * self.log_sharpness.exp()) @ states.directions.mT  # [tasks, context rows, words]
        votes, class_scores = scores.split([NUM_VOTES, num_types + 1], 1)
        for_previous, for_itself, for_next = (votes + states.votes).chunk(3, 1)
        # A task's first word has no previous one, so nothing rolls around the ends.
        from_neighbours = for_next.roll(1, 2) * states.has_previous + (for_previous * states.has_previous).roll(-1, 2)
        return (class_scores.index_select(1, classes) + (for_itself + from_neighbours).index_select(1, kinds)).mT

    def transitions(self, num_types: int) -> Transitions:
        kinds, classes = self._kinds_and_classes(num_types)
        index = (kinds[:, None] * NUM_KINDS + kinds) * 2 + (classes[:, None] == classes)
        between = self.kind_transitions.flatten().index_select(0, index.flatten()).view_as(index)
        edge = between.new_zeros(len(kinds))
        return constrain(Transitions(edge, between, edge))
