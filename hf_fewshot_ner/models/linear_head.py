"""RDANER's head: one linear layer for a fixed set of types."""

from torch import Tensor, nn
from transformers import initialization as init

from .configuration_fewshot_ner import FewShotNerConfig
from .heads import FreeTransitionsHead


class LinearHead(FreeTransitionsHead):
    """It has nothing to adapt, so its context is empty."""

    def __init__(self, config: FewShotNerConfig) -> None:
        num_tags = 2 * len(config.entity_types or ()) + 1
        super().__init__(num_tags)
        self.dropout = nn.Dropout(config.head_dropout)
        self.classifier = nn.Linear(config.encoder_width * len(config.encoder_layers), num_tags)

    def reset_parameters(self) -> None:
        init.normal_(self.classifier.weight, std=0.02)
        init.zeros_(self.classifier.bias)
        super().reset_parameters()

    def prepare(self, features: Tensor, is_first: Tensor) -> Tensor:
        return self.dropout(features.flatten(-2))

    def context_shape(self, num_types: int) -> tuple[int, ...]:
        return (0,)

    def emissions(self, states: Tensor, context: Tensor, num_types: int) -> Tensor:
        return self.classifier(states)
