"""What a few-shot method must provide to be trained and scored on episodes, and FEWNER as the first such."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from ..evaluation.features import Tasks
from ..models.batches import EncodedBatch
from ..models.crf import viterbi
from .arguments import MethodArguments, RunArguments

_HUB_ENCODER_LEARNING_RATE = 2e-5


class Method(nn.Module):
    """Subclass it with `loss`, `adapt` and `tag`. Each gets several tasks at once.

    Attributes:
        model: Holds the encoder, which `Tasks.encode` runs. Its head is FEWNER's, and other methods leave it unused.
        ways: The most types that a task has.
        defaults: Other defaults for the recipe's flags.
        test_time_settings: Flags that training ignores, so that a trained run can be scored again with other values.
        takes_one_task: Whether `adapt` and `tag` must be given tasks one at a time.
    """

    defaults: ClassVar[Mapping[str, Any]] = {}
    test_time_settings: ClassVar[tuple[str, ...]] = ()
    takes_one_task: ClassVar[bool] = False
    makes_checkpoint: ClassVar[bool] = False

    def __init__(self, model: Any, arguments: MethodArguments | None = None, ways: int = 5) -> None:
        super().__init__()
        self.model, self.ways = model, ways
        self.arguments: Any = arguments or MethodArguments()
        self.training = model.training
        if not self.makes_checkpoint:
            model.head.requires_grad_(False)

    def loss(self, support: Tasks, query: Tasks) -> Tensor:
        """Return the tasks' mean training loss."""
        raise NotImplementedError

    def adapt(self, support: Tasks) -> Any:
        """Return whatever `tag` needs to know of the support sets. Gradients are off, and no weight may change."""
        raise NotImplementedError

    def tag(self, adapted: Any, query: Tasks) -> Tensor:
        """Return tag ids [sentences, longest]: 0 for `O`, and for slot c, 2c + 1 for `B` and 2c + 2 for `I`."""
        raise NotImplementedError

    def calibrate(self, batches: Iterable[EncodedBatch]) -> None:
        """Set whatever starts from the statistics of the first training episodes."""

    def parameter_groups(self, run: RunArguments) -> list[dict[str, Any]]:
        own = [weight for name, weight in self.named_parameters() if not name.startswith("model.")]
        encoder = [weight for weight in self.model.encoder.parameters() if weight.requires_grad]
        usual_rate = run.learning_rate if self.model.config.has_char_gru else _HUB_ENCODER_LEARNING_RATE
        groups = (encoder, run.encoder_learning_rate or usual_rate), (own, run.learning_rate)
        return [{"params": weights, "lr": rate} for weights, rate in groups if weights]


class Fewner(Method):
    """Algorithm 1 of the FEWNER paper, with any of the model's heads."""

    makes_checkpoint = True

    def loss(self, support: Tasks, query: Tasks) -> Tensor:
        batches = support.encode_with(query)
        # Loss scaling does not reach the inner gradients, so in half precision they would underflow.
        with torch.autocast(self.model.device.type, enabled=False):
            return self.model.meta_loss(*batches)

    def adapt(self, support: Tasks) -> Tensor:
        return self.model.adapt_context(support.encode(), steps=self.model.config.eval_inner_steps)

    def tag(self, adapted: Tensor, query: Tasks) -> Tensor:
        head, batch = self.model.head, query.encode()
        emissions = head.emissions(head.prepare(batch.features, batch.is_first), adapted, batch.num_types)
        return viterbi(batch.by_sentence(emissions), batch.mask, head.transitions(batch.num_types))

    def calibrate(self, batches: Iterable[EncodedBatch]) -> None:
        self.model.head.calibrate(batches)

    def parameter_groups(self, run: RunArguments) -> list[dict[str, Any]]:
        groups = super().parameter_groups(run)
        for name, parameter in self.model.head.named_parameters():
            rate = (name.startswith("metric_") and run.metric_learning_rate) or run.learning_rate
            groups.append({"params": [parameter], "lr": rate * self.model.head.rate_factor(name)})
        return groups


class UnadaptedFewner(Fewner):
    """Tags with a context of zeros, to show what adaptation adds."""

    def adapt(self, support: Tasks) -> Tensor:
        shape = self.model.head.context_shape(len(support.types[0]))
        return torch.zeros(len(support.types), *shape, device=self.model.device)
