"""RDANER's head: one linear layer for a fixed set of types."""

from torch import Tensor, nn
from transformers import initialization as init

from .configuration_fewshot_ner import FewShotNerConfig
from .head_base import FreeTransitions, Head
from .text_tag_ids import count_tags


class LinearHead(FreeTransitions, Head[Tensor]):
    """It has nothing to adapt, so its context is empty."""

    can_adapt = False

    def __init__(self, config: FewShotNerConfig) -> None:
        super().__init__(config)
        num_types = len(config.entity_types or ())
        self.add_transitions(num_types)
        self.dropout = nn.Dropout(config.head_dropout)
        self.classifier = nn.Linear(config.encoder_width * len(config.encoder_layers), count_tags(num_types))

    def reset_parameters(self) -> None:
        init.normal_(self.classifier.weight, std=0.02)
        init.zeros_(self.classifier.bias)
        self.reset_transitions()

    def prepare(self, features: Tensor, is_first: Tensor) -> Tensor:
        return self.dropout(features.flatten(-2))

    def context_shape(self, num_types: int) -> tuple[int, ...]:
        return (0,)

    def emissions(self, states: Tensor, context: Tensor, num_types: int) -> Tensor:
        return self.classifier(states)
