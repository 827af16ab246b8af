"""What the parts of a checkpoint expect of the model.

Remote code has its own copy of each class, and an old checkpoint's pipeline may meet a newer model. So nothing here is
ever removed, and nothing tests for a class.
"""

from collections.abc import Sequence
from typing import Protocol, Self

import torch
from torch import Tensor, nn

from .configuration_fewshot_ner import FewShotNerConfig
from .crf import Transitions
from .encoder_adapter import Adapter
from .head_base import Head


class Model(Protocol):
    """An encoder, a head and a CRF, as `FewShotNerForTokenClassification` is."""

    config: FewShotNerConfig
    encoder: nn.Module
    adapter: Adapter | None
    head: Head
    context: Tensor | None

    @property
    def device(self) -> torch.device: ...

    def derive(self, **settings: object) -> Self: ...

    def with_context(self, types: Sequence[str], context: Tensor, head: Head | None = None) -> Self: ...

    def with_inner_context(self, context: Tensor) -> Self: ...

    def require_types(self) -> list[str]: ...

    def word_emissions(self, features: Tensor, counts: Sequence[int]) -> Tensor: ...

    def transitions(self) -> Transitions: ...

    def state_dict(self) -> dict[str, Tensor]: ...
