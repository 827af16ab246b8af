"""What the metric-based methods share: each word is classified alone, by its distance to the support set."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..models.crf import IMPOSSIBLE, Transitions, constrain
from ..models.head_batches import EncodedBatch
from ..models.modeling_fewshot_ner import FewShotNerForTokenClassification
from ..models.text_tag_ids import begins, class_of, count_tags
from ..training.arguments import MethodArguments
from ..training.episode_features import Tasks
from .layers import Baseline, best_paths, slots_of

_INITIAL_SHARPNESS = 10.0
# Adam moves each weight by about the learning rate, so a lone scalar needs this gain to keep up.
_SCALAR_GAIN = 10.0


class Support(NamedTuple):
    directions: Tensor  # [tasks, words, size], at unit length
    slots: Tensor  # [tasks, words, classes]


class MetricMethod(Baseline[Support]):
    """The classes are `O` and the types, as in Few-NERD, so adjacent entities of one type merge."""

    def __init__(
        self, model: FewShotNerForTokenClassification, arguments: MethodArguments | None = None, ways: int = 5
    ) -> None:
        super().__init__(model, arguments, ways)
        # With a frozen encoder, the metric is all that there is to learn. It starts as the plain cosine.
        self.metric = nn.Parameter(torch.zeros(self.size, self.size))
        self.log_sharpness = nn.Parameter(torch.zeros(()))
        self.outside_bias = nn.Parameter(torch.zeros(()))

    def similarities(self, support: Support, directions: Tensor) -> Tensor:
        """Return [tasks, words, classes]: minus half the squared distance of each word to each class, plus 1."""
        raise NotImplementedError

    def class_transitions(self, num_types: int) -> Tensor:
        """Return scores [from, to] between classes."""
        return self.metric.new_zeros(num_types + 1, num_types + 1)

    def loss(self, support: Tasks, query: Tasks) -> Tensor:
        known, batch = support.encode_with(query)
        log_probabilities = self._log_probabilities(Support(self._directions(known), slots_of(known)), batch)
        slots = slots_of(batch)
        return -(log_probabilities.masked_fill(~slots, 0).sum((1, 2)) / slots.sum((1, 2))).mean()

    def adapt(self, support: Tasks) -> Support:
        batch = support.encode()
        return Support(self._directions(batch), slots_of(batch))

    def tag(self, adapted: Support, query: Tasks) -> Tensor:
        batch = query.encode()
        tags = torch.arange(count_tags(batch.num_types), device=batch.labels.device)
        classes = class_of(tags)
        between = self.class_transitions(batch.num_types)[classes][:, classes]
        # Within a run of one class, only the first word is `B`.
        between = between.masked_fill((classes[:, None] == classes) & begins(tags).bool(), IMPOSSIBLE)
        transitions = constrain(Transitions(between[0], between, torch.zeros_like(between[0])))
        return best_paths(batch, self._log_probabilities(adapted, batch)[..., classes], transitions)

    def _directions(self, batch: EncodedBatch) -> Tensor:
        vectors = self.word_vectors(batch)
        return nn.functional.normalize(vectors + vectors @ self.metric / math.sqrt(self.size), dim=-1)

    def _log_probabilities(self, support: Support, batch: EncodedBatch) -> Tensor:
        sharpness = _INITIAL_SHARPNESS * (_SCALAR_GAIN * self.log_sharpness).exp()
        bias = nn.functional.pad(_SCALAR_GAIN * self.outside_bias[None], (0, batch.num_types))
        return (sharpness * self.similarities(support, self._directions(batch)) + bias).log_softmax(-1)
