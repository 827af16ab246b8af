"""MAML (Finn et al. 2017): the inner loop updates the whole network, and the outer one differentiates through it."""

from collections.abc import Mapping
from typing import ClassVar

import torch
from torch import Tensor

from ..models.modeling_char_gru import CharGruModel
from ..models.modeling_fewshot_ner import FewShotNerForTokenClassification
from ..training.arguments import MethodArguments
from ..training.episode_features import Tasks
from .finetune import AdaptsWeights, Weights


class Maml(AdaptsWeights):
    """It takes `train_inner_steps` and `first_order` as FEWNER does."""

    defaults: ClassVar[Mapping[str, object]] = {
        "freeze_encoder": False,
        "train_inner_steps": 1,
        "adapt_steps": 5,
        "adapt_learning_rate": None,  # it depends on the encoder
        "max_steps": 20,
        "num_validation_episodes": 10,
        "num_test_episodes": 50,
    }
    test_time_settings = ("adapt_steps",)
    # The paper's encoder takes the whole step, and diverges at the larger rate.
    _GRU_RATE, _HUB_RATE = 0.01, 0.03
    # A step that suits the linear layer would wreck a pretrained encoder.
    _HUB_RATE_SHARE = 0.01

    def __init__(
        self, model: FewShotNerForTokenClassification, arguments: MethodArguments | None = None, ways: int = 5
    ) -> None:
        super().__init__(model, arguments, ways)
        # The fused kernels have no second derivative.
        if not isinstance(model.encoder, CharGruModel):
            model.pretrained_encoder.set_attn_implementation("eager")
        elif model.encoder.char_cnn is not None:
            model.encoder.char_cnn.is_twice_differentiable = True

    def loss(self, support: Tasks, query: Tasks) -> Tensor:
        losses = []
        with torch.autocast(self.model.device.type, enabled=False):  # the inner gradients would underflow
            for own_support, own_query in zip(support.one_by_one(), query.one_by_one(), strict=True):
                weights = self._descend(own_support, self.model.config.train_inner_steps)
                losses.append(self.loss_with(weights, own_query, self.encode_if_frozen(own_query)))
        return torch.stack(losses).mean()

    def adapt(self, support: Tasks) -> Weights:
        return self._descend(support, self.arguments.adapt_steps or 0)

    def _descend(self, support: Tasks, steps: int) -> Weights:
        is_second_order = torch.is_grad_enabled() and not self.model.config.first_order
        weights = self.shared_weights()
        encoded = self.encode_if_frozen(support)
        rate, share = (self._GRU_RATE, 1) if self.model.config.has_char_gru else (self._HUB_RATE, self._HUB_RATE_SHARE)
        if self.arguments.adapt_learning_rate is not None:
            rate = self.arguments.adapt_learning_rate
        for _ in range(steps):
            weights = {name: weight.requires_grad_() for name, weight in weights.items()}
            loss = self.loss_with(weights, support, encoded)
            gradients = torch.autograd.grad(
                loss, list(weights.values()), create_graph=is_second_order, materialize_grads=True
            )
            weights = {
                name: weight.sub(gradient, alpha=rate * (share if name.startswith("model.") else 1))
                for (name, weight), gradient in zip(weights.items(), gradients, strict=True)
            }
        return weights
