"""FEWNER's heads: N fixed slots, conditioned on one context vector φ (section 3.2.4)."""

import torch
from torch import Tensor, nn
from transformers import initialization as init

from .configuration_fewshot_ner import FewShotNerConfig
from .head_base import FreeTransitions, Head
from .head_batches import EncodedBatch
from .text_tag_ids import OUTSIDE_ID, count_tags

# With PyTorch's default initialisation an inner step barely moves the emissions, and the slots never tell types apart.
_CONTEXT_GAIN = 5.0
_OUTSIDE_BIAS = 3.0


class SlotHead(FreeTransitions, Head[Tensor]):
    """What the two heads share: standardised features, φ starting at zero, and a readout row per tag."""

    def __init__(self, config: FewShotNerConfig) -> None:
        super().__init__(config)
        self.max_types = self.num_slots = config.num_slots
        self.add_transitions(config.num_slots)
        width = config.encoder_width * len(config.encoder_layers)
        self.size = min(width, config.head_size)
        self.context_size = config.context_size
        self.inner_learning_rate = config.inner_learning_rate
        self.projection = nn.Linear(width, self.size) if width > self.size else nn.Identity()
        self.dropout = nn.Dropout(config.head_dropout)
        self.readout = nn.Linear(self.size, count_tags(config.num_slots))

    def reset_parameters(self) -> None:
        if isinstance(self.projection, nn.Linear):
            init.normal_(self.projection.weight, std=self.projection.in_features**-0.5)
            init.zeros_(self.projection.bias)
        # Each slot reads a direction of its own, nearly the same for its B and its I.
        slots = torch.randn(self.num_slots, self.size).sign().repeat_interleave(2, 0)
        rows = nn.functional.pad(slots, (0, 0, 1, 0)) + 0.1 * torch.randn(self.readout.weight.shape)
        init.copy_(self.readout.weight, rows * self.size**-0.5)
        init.copy_(self.readout.bias, _OUTSIDE_BIAS * (torch.arange(self.readout.out_features) == OUTSIDE_ID))
        self.reset_transitions()

    def _context_map(self) -> Tensor:
        """Return [size, context_size]: a multiple of the identity, or of a semi-orthogonal matrix."""
        if self.size == self.context_size:
            return _CONTEXT_GAIN * torch.eye(self.size)
        return _CONTEXT_GAIN * nn.init.orthogonal_(torch.empty(self.size, self.context_size))

    def prepare(self, features: Tensor, is_first: Tensor) -> Tensor:
        # Layer norm, since batch norm would couple the tasks of a batch.
        return self.dropout(nn.functional.layer_norm(self.projection(features.flatten(-2)), [self.size]))

    def context_shape(self, num_types: int) -> tuple[int, ...]:
        return (self.context_size,)

    def initial_context(self, states: Tensor, support: EncodedBatch) -> Tensor:
        return support.features.new_zeros(len(states), self.context_size)

    def step_size(self, num_types: int) -> float:
        return self.inner_learning_rate


class FilmHead(SlotHead):
    """Method B: emissions = W(γ ⊙ h + η) + b, with [γ, η] linear in φ (eq. 8 and 9)."""

    def __init__(self, config: FewShotNerConfig) -> None:
        super().__init__(config)
        self.film = nn.Linear(self.context_size, 2 * self.size)

    def reset_parameters(self) -> None:
        super().reset_parameters()
        init.copy_(self.film.weight, torch.cat([self._context_map(), 0.01 * torch.randn(self.size, self.context_size)]))
        init.zeros_(self.film.bias)

    def emissions(self, states: Tensor, context: Tensor, num_types: int) -> Tensor:
        gamma, eta = self.film(context)[:, None].chunk(2, -1)  # [tasks, 1, size] each
        weight = self.readout.weight[: count_tags(num_types)]
        bias = self.readout.bias[: count_tags(num_types)]
        # Folding γ into the readout keeps every inner step from touching a [words, size] tensor.
        return states @ (gamma * weight).mT + nn.functional.linear(eta, weight, bias)


class ConcatHead(SlotHead):
    """Method A: emissions = W g(A h + B φ + a) + b (eq. 7). Without g, φ could only shift every word alike."""

    def __init__(self, config: FewShotNerConfig) -> None:
        super().__init__(config)
        self.from_words = nn.Linear(self.size, self.size)
        self.from_context = nn.Linear(self.context_size, self.size, bias=False)

    def reset_parameters(self) -> None:
        super().reset_parameters()
        init.copy_(self.from_words.weight, torch.eye(self.size))
        init.zeros_(self.from_words.bias)
        init.copy_(self.from_context.weight, self._context_map())

    def prepare(self, features: Tensor, is_first: Tensor) -> Tensor:
        return self.from_words(super().prepare(features, is_first))

    def emissions(self, states: Tensor, context: Tensor, num_types: int) -> Tensor:
        # φ moves each unit along the bend of g, which scales that feature much as γ does.
        hidden = nn.functional.gelu(states + self.from_context(context)[:, None])
        return self.readout(hidden)[..., : count_tags(num_types)]
