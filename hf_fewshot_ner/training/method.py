"""What a few-shot method must provide to be trained and scored on episodes, and FEWNER as the first such."""

from collections.abc import Iterable, Mapping
from typing import ClassVar, Generic, TypeVar

import torch
from torch import Tensor, nn

from ..models.crf import viterbi
from ..models.head_base import Head
from ..models.head_batches import EncodedBatch
from ..models.head_named import NamedHead
from ..models.modeling_fewshot_ner import FewShotNerForTokenClassification
from .arguments import MethodArguments, RunArguments
from .episode_features import Tasks
from .loop import ParameterGroup

_HUB_ENCODER_LEARNING_RATE = 2e-5

# What a method keeps of its support sets.
Adapted = TypeVar("Adapted")


class Method(nn.Module, Generic[Adapted]):
    """Subclass it with `loss`, `adapt` and `tag`. Each gets several tasks at once.

    Args:
        model: Holds the encoder, which `Tasks.encode` runs. Its head is FEWNER's, and other methods leave it unused.
        arguments: The recipe's flags for methods.
        ways: The most types that a task has.

    Attributes:
        defaults: Other defaults for the recipe's flags.
        test_time_settings: Flags that training ignores, so that a trained run can be scored again with other values.
        takes_one_task: Whether `adapt` and `tag` must be given tasks one at a time.
        makes_checkpoint: Whether the trained model is all that there is to the method, so that it is saved.
    """

    defaults: ClassVar[Mapping[str, object]] = {}
    test_time_settings: ClassVar[tuple[str, ...]] = ()
    takes_one_task: ClassVar[bool] = False
    makes_checkpoint: ClassVar[bool] = False

    def __init__(
        self, model: FewShotNerForTokenClassification, arguments: MethodArguments | None = None, ways: int = 5
    ) -> None:
        super().__init__()
        self.model = model
        self.ways = ways
        self.arguments = arguments or MethodArguments()
        self.training = model.training
        if not self.makes_checkpoint:
            model.head.requires_grad_(False)

    def loss(self, support: Tasks, query: Tasks) -> Tensor:
        """Return the tasks' mean training loss."""
        raise NotImplementedError

    def adapt(self, support: Tasks) -> Adapted:
        """Return whatever `tag` needs to know of the support sets. Gradients are off, and no weight may change."""
        raise NotImplementedError

    def tag(self, adapted: Adapted, query: Tasks) -> Tensor:
        """Return tag ids [sentences, longest]: 0 for `O`, and for slot c, 2c + 1 for `B` and 2c + 2 for `I`."""
        raise NotImplementedError

    def calibrate(self, batches: Iterable[EncodedBatch]) -> None:
        """Set whatever starts from the statistics of the first training episodes."""

    def parameter_groups(self, run: RunArguments) -> list[ParameterGroup]:
        """Return the weights to train, with their learning rates for this `run`."""
        own = [weight for name, weight in self.named_parameters() if not name.startswith("model.")]
        encoder = [weight for weight in self.model.encoder.parameters() if weight.requires_grad]
        usual_rate = run.learning_rate if self.model.config.has_char_gru else _HUB_ENCODER_LEARNING_RATE
        groups = (encoder, run.encoder_learning_rate or usual_rate), (own, run.learning_rate)
        return [ParameterGroup(params=weights, lr=rate) for weights, rate in groups if weights]


class Fewner(Method[Tensor]):
    """Algorithm 1 of the FEWNER paper, with any of the model's heads."""

    defaults: ClassVar[Mapping[str, object]] = {"use_type_names": False}
    test_time_settings = ("eval_inner_steps", "use_type_names")
    makes_checkpoint = True

    def loss(self, support: Tasks, query: Tasks) -> Tensor:
        batches = support.encode_with(query)
        # Loss scaling does not reach the inner gradients, so in half precision they would underflow.
        with torch.autocast(self.model.device.type, enabled=False):
            return self.model.meta_loss(*batches)

    def adapt(self, support: Tasks) -> Tensor:
        head, batch, steps = self.model.head, support.encode(), self.model.config.eval_inner_steps
        if not self.arguments.use_type_names:
            return self.model.adapt_context(batch, steps=steps)
        assert isinstance(head, NamedHead)
        names = head.type_directions(support.encode_type_names()).unflatten(0, (len(support.types), -1))
        states = head.prepare(batch.features, batch.is_first)
        start = head.context_from_both(states, batch, names)
        return head.descend(states, batch, start, steps=steps, is_second_order=False)

    def tag(self, adapted: Tensor, query: Tasks) -> Tensor:
        head = self.model.head
        batch = query.encode()
        emissions = head.emissions(head.prepare(batch.features, batch.is_first), adapted, batch.num_types)
        return viterbi(batch.by_sentence(emissions), batch.mask, head.transitions(batch.num_types))

    def calibrate(self, batches: Iterable[EncodedBatch]) -> None:
        self.model.head.calibrate(batches)

    def parameter_groups(self, run: RunArguments) -> list[ParameterGroup]:
        return super().parameter_groups(run) + head_parameter_groups(self.model.head, run)


class UnadaptedFewner(Fewner):
    """Tags with a context of zeros, to show what adaptation adds."""

    def adapt(self, support: Tasks) -> Tensor:
        shape = self.model.head.context_shape(len(support.types[0]))
        return torch.zeros(len(support.types), *shape, device=self.model.device)


def head_parameter_groups(head: Head, run: RunArguments) -> list[ParameterGroup]:
    groups = []
    for name, parameter in head.named_parameters():
        rate = run.learning_rate
        if name.startswith("metric_") and run.metric_learning_rate:
            rate = run.metric_learning_rate
        groups.append(ParameterGroup(params=[parameter], lr=rate * head.rate_factor(name)))
    return groups
