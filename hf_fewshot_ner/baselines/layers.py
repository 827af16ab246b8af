"""The parts that several baselines are built from."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from ..models.crf import Transitions, negative_log_likelihood, viterbi
from ..models.head_base import FreeTransitions
from ..models.head_batches import EncodedBatch
from ..models.modeling_fewshot_ner import FewShotNerForTokenClassification
from ..models.text_tag_ids import OUTSIDE_ID, class_of, count_tags
from ..training.arguments import MethodArguments
from ..training.method import Adapted, Method

_OUTSIDE_BIAS = 2.0


class Baseline(Method[Adapted]):
    """A method whose words are vectors of `size`, with a mean of 0 and a variance of 1."""

    feature_mean: Tensor
    feature_std: Tensor

    def __init__(
        self, model: FewShotNerForTokenClassification, arguments: MethodArguments | None = None, ways: int = 5
    ) -> None:
        super().__init__(model, arguments, ways)
        self.size = model.config.encoder_width
        self.register_buffer("feature_mean", torch.zeros(len(model.config.encoder_layers), self.size))
        self.register_buffer("feature_std", torch.ones_like(self.feature_mean))

    def calibrate(self, batches: Iterable[EncodedBatch]) -> None:
        # A few of a language model's dimensions are huge, and would decide every distance.
        if not self.model.config.has_char_gru:
            std, mean = torch.std_mean(torch.cat([batch.features[batch.labels >= 0] for batch in batches]), dim=0)
            self.feature_mean = mean
            self.feature_std = std.maximum(0.1 * std.mean(-1, keepdim=True)) + 1e-6

    def word_vectors(self, batch: EncodedBatch) -> Tensor:
        """Return [tasks, words, size]."""
        return nn.functional.layer_norm(((batch.features - self.feature_mean) / self.feature_std).sum(-2), [self.size])


class LinearCrf(FreeTransitions):
    """A linear layer and a CRF for N slots. No slot is favoured at the start."""

    def __init__(self, size: int, ways: int) -> None:
        super().__init__()
        self.add_transitions(ways)
        self.weight = nn.Parameter(torch.zeros(count_tags(ways), size))
        self.bias = nn.Parameter(_OUTSIDE_BIAS * (torch.arange(count_tags(ways)) == OUTSIDE_ID))
        self.reset_transitions()

    def forward(self, vectors: Tensor, num_types: int) -> tuple[Tensor, Transitions]:
        """Return emissions [tasks, words, tags] and transitions."""
        used = slice(count_tags(num_types))
        return nn.functional.linear(vectors, self.weight[used], self.bias[used]), self.transitions(num_types)


def crf_loss(batch: EncodedBatch, emissions: Tensor, transitions: Transitions) -> Tensor:
    """Return the mean over tasks of each one's mean loss per sentence."""
    losses = negative_log_likelihood(batch.by_sentence(emissions), batch.crf_labels, batch.mask, transitions)
    return (losses * batch.weights).sum() / len(emissions)


def best_paths(batch: EncodedBatch, emissions: Tensor, transitions: Transitions) -> Tensor:
    return viterbi(batch.by_sentence(emissions), batch.mask, transitions)


def slots_of(batch: EncodedBatch) -> Tensor:
    """Return [tasks, words, types + 1], true at each word's class: `O` first, and none where the label is unknown."""
    classes = torch.arange(batch.num_types + 1, device=batch.labels.device)
    return class_of(batch.labels)[..., None] == classes
