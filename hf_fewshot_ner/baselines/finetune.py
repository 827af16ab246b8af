"""Train an ordinary tagger on the training tasks, and fine-tune it on each support set."""

from collections.abc import Mapping
from typing import ClassVar

import torch
from torch import Tensor

from ..data.report import InputError
from ..models.crf import Transitions
from ..models.head_batches import EncodedBatch, make_batch
from ..models.modeling_fewshot_ner import FewShotNerForTokenClassification
from ..training.arguments import MethodArguments
from ..training.episode_features import Tasks
from .layers import Baseline, LinearCrf, best_paths, crf_loss

Weights = dict[str, Tensor]


class AdaptsWeights(Baseline[Weights]):
    """An encoder, a linear layer and a CRF, which run with a task's own copy of every weight that is not frozen."""

    takes_one_task = True

    def __init__(
        self, model: FewShotNerForTokenClassification, arguments: MethodArguments | None = None, ways: int = 5
    ) -> None:
        super().__init__(model, arguments, ways)
        self.classifier = LinearCrf(self.size, self.ways)

    def forward(self, tasks: Tasks, encoded: EncodedBatch | None) -> tuple[EncodedBatch, Tensor, Transitions]:
        # Past the cache, whose features are those of the shared weights.
        batch = encoded or make_batch(tasks.sentences, tasks.types, tasks.encoder.word_encoder(tasks.words))
        emissions, transitions = self.classifier(self.word_vectors(batch), batch.num_types)
        return batch, emissions, transitions

    def shared_weights(self) -> Weights:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    def encode_if_frozen(self, tasks: Tasks) -> EncodedBatch | None:
        return tasks.encode() if self.model.has_fixed_features else None

    def loss_with(self, weights: Weights, tasks: Tasks, encoded: EncodedBatch | None) -> Tensor:
        # cuDNN differentiates a GRU only once, and only in training mode.
        with torch.enable_grad(), torch.backends.cudnn.flags(enabled=False):
            return crf_loss(*torch.func.functional_call(self, weights, (tasks, encoded)))

    def tag(self, adapted: Weights, query: Tasks) -> Tensor:
        return best_paths(*torch.func.functional_call(self, adapted, (query, self.encode_if_frozen(query))))


class FineTune(AdaptsWeights):
    """Slots are shuffled in every task, so training can teach only where entities are."""

    defaults: ClassVar[Mapping[str, object]] = {
        "freeze_encoder": False,
        "adapt_steps": 10,
        "adapt_learning_rate": 1e-2,
        "max_steps": 50,
        "num_validation_episodes": 10,
        "num_test_episodes": 50,
    }
    test_time_settings = ("adapt_steps", "adapt_learning_rate")
    # The encoder's share of the rate. It has learned what it can, and the linear layer has the types to learn.
    _GRU_RATE_SHARE, _HUB_RATE_SHARE = 0.1, 0.005

    def loss(self, support: Tasks, query: Tasks) -> Tensor:
        first, second = (crf_loss(*self(support, batch)) for batch in support.encode_with(query))
        return (first + second) / 2

    def adapt(self, support: Tasks) -> Weights:
        weights = {name: weight.detach().clone().requires_grad_() for name, weight in self.shared_weights().items()}
        rate = self.arguments.adapt_learning_rate or 0.0
        encoded = self.encode_if_frozen(support)
        share = self._GRU_RATE_SHARE if self.model.config.has_char_gru else self._HUB_RATE_SHARE
        groups = [
            {"params": [weight], "lr": rate * (share if name.startswith("model.") else 1)}
            for name, weight in weights.items()
        ]
        optimizer = torch.optim.Adam(groups)
        for _ in range(self.arguments.adapt_steps or 0):
            optimizer.zero_grad()
            self.loss_with(weights, support, encoded).backward()
            optimizer.step()
        return weights


class LmCrf(FineTune):
    """The same on a frozen language model, so that only the linear layer and the CRF learn."""

    defaults: ClassVar[Mapping[str, object]] = {
        "adapt_steps": 20,
        "adapt_learning_rate": 3e-3,
        "num_test_episodes": 200,
    }

    def __init__(
        self, model: FewShotNerForTokenClassification, arguments: MethodArguments | None = None, ways: int = 5
    ) -> None:
        if model.config.has_char_gru or not model.config.freeze_encoder:
            raise InputError("lm_crf needs a frozen language model. For an encoder that learns, use finetune.")
        super().__init__(model, arguments, ways)
