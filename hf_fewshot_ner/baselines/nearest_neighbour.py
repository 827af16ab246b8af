"""NNShot and StructShot (Yang and Katiyar 2020), trained on episodes as in Few-NERD."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

import torch
from torch import Tensor

from ..models.head_batches import EncodedBatch
from ..models.modeling_fewshot_ner import FewShotNerForTokenClassification
from ..training.arguments import MethodArguments
from .layers import slots_of
from .metric import MetricMethod, Support

_BELOW_ANY_COSINE = -2.0


class NnShot(MetricMethod):
    """A class is as near as its nearest support word."""

    def similarities(self, support: Support, directions: Tensor) -> Tensor:
        cosines = directions @ support.directions.mT  # [tasks, query words, support words]
        # A last column takes the words whose label is unknown.
        classes = torch.nn.functional.pad(support.slots.float(), (0, 1), value=0.5).argmax(-1)
        nearest = cosines.new_full((*cosines.shape[:2], support.slots.shape[-1] + 1), _BELOW_ANY_COSINE)
        return nearest.scatter_reduce(2, classes[:, None].expand_as(cosines), cosines, "amax")[..., :-1]


class StructShot(NnShot):
    """NNShot, decoded by Viterbi with transitions that are counted in training data, whatever the types."""

    defaults: ClassVar[Mapping[str, object]] = {"transition_temperature": 0.3}
    test_time_settings = ("transition_temperature",)
    counts: Tensor

    def __init__(
        self, model: FewShotNerForTokenClassification, arguments: MethodArguments | None = None, ways: int = 5
    ) -> None:
        super().__init__(model, arguments, ways)
        self.register_buffer("counts", torch.ones(2, 3))  # from `O` or an entity; to `O`, the same type or another

    def calibrate(self, batches: Iterable[EncodedBatch]) -> None:
        super().calibrate(batches := list(batches))
        for batch in batches:
            classes = slots_of(batch).byte().argmax(-1)
            is_pair = (batch.labels[:, :-1] >= 0) & (batch.labels[:, 1:] >= 0) & ~batch.is_first[:, 1:]
            kinds = _kinds(classes[:, :-1], classes[:, 1:])[is_pair]
            self.counts += torch.bincount(kinds, minlength=self.counts.numel()).view_as(self.counts)

    def class_transitions(self, num_types: int) -> Tensor:
        classes = torch.arange(num_types + 1, device=self.counts.device)
        kinds = _kinds(classes[:, None], classes)
        # Each kind's count is spread evenly over the classes that it can lead to.
        shares = self.counts.flatten()[kinds] / (kinds[:, :, None] == kinds[:, None]).sum(-1)
        return ((self.arguments.transition_temperature or 0.0) * shares.log()).log_softmax(-1)


def _kinds(previous: Tensor, following: Tensor) -> Tensor:
    """Return each step's place in the flattened counts."""
    return 3 * (previous > 0) + (following > 0) * (1 + (following != previous))
