"""FEWNER's heads: N fixed slots, conditioned on one context vector φ (section 3.2.4)."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from transformers import initialization as init

from .batches import EncodedBatch
from .configuration_fewshot_ner import FewShotNerConfig
from .crf import Transitions, constrain

# With PyTorch's default initialisation an inner step barely moves the emissions, and the slots never tell types apart.
_CONTEXT_GAIN = 5.0
_OUTSIDE_BIAS = 3.0


class Head(nn.Module):
    """Maps word features and a context per task to emissions. The context is an argument, never state."""

    def reset_parameters(self) -> None:
        raise NotImplementedError

    def calibrate(self, batches: Iterable[EncodedBatch]) -> None:
        """Set whatever starts from the statistics of training data."""

    def rate_factor(self, name: str) -> float:
        """Return what the learning rate is multiplied by for the parameter of this name."""
        return 1.0

    def prepare(self, features: Tensor, is_first: Tensor) -> Any:
        """Do all the work that needs no context, once. `features` is [tasks, words, layers, hidden]."""
        raise NotImplementedError

    def context_shape(self, num_types: int) -> tuple[int, ...]:
        raise NotImplementedError

    def initial_context(self, states: Any, support: EncodedBatch) -> Tensor:
        raise NotImplementedError

    def step_size(self, num_types: int) -> Tensor | float:
        raise NotImplementedError

    def emissions(self, states: Any, context: Tensor, num_types: int) -> Tensor:
        """Return [tasks, words, tags]."""
        raise NotImplementedError

    def transitions(self, num_types: int) -> Transitions:
        raise NotImplementedError


class FreeTransitionsHead(Head):
    """A head with a transition score of its own for each pair of tags."""

    def __init__(self, num_tags: int) -> None:
        super().__init__()
        self.start_transitions = nn.Parameter(torch.empty(num_tags))
        self.between_transitions = nn.Parameter(torch.empty(num_tags, num_tags))
        self.end_transitions = nn.Parameter(torch.empty(num_tags))

    def reset_parameters(self) -> None:
        for scores in (self.start_transitions, self.between_transitions, self.end_transitions):
            init.zeros_(scores)

    def transitions(self, num_types: int) -> Transitions:
        used = slice(2 * num_types + 1)
        return constrain(
            Transitions(self.start_transitions[used], self.between_transitions[used, used], self.end_transitions[used])
        )


class SlotHead(FreeTransitionsHead):
    """What the two heads share: standardised features, φ starting at zero, and a readout row per tag."""

    def __init__(self, config: FewShotNerConfig) -> None:
        num_tags = 2 * config.num_slots + 1
        super().__init__(num_tags)
        width = config.encoder_width * len(config.encoder_layers)
        self.size = min(width, config.head_size)
        self.context_size, self.inner_learning_rate = config.context_size, config.inner_learning_rate
        self.projection = nn.Linear(width, self.size) if width > self.size else nn.Identity()
        self.dropout = nn.Dropout(config.head_dropout)
        self.readout = nn.Linear(self.size, num_tags)

    def reset_parameters(self) -> None:
        if isinstance(self.projection, nn.Linear):
            init.normal_(self.projection.weight, std=self.projection.in_features**-0.5)
            init.zeros_(self.projection.bias)
        # Each slot reads a direction of its own, nearly the same for its B and its I.
        slots = torch.randn(self.readout.out_features // 2, self.size).sign().repeat_interleave(2, 0)
        rows = nn.functional.pad(slots, (0, 0, 1, 0)) + 0.1 * torch.randn(self.readout.weight.shape)
        init.copy_(self.readout.weight, rows * self.size**-0.5)
        init.copy_(self.readout.bias, _OUTSIDE_BIAS * (torch.arange(self.readout.out_features) == 0))
        super().reset_parameters()

    def _context_map(self) -> Tensor:
        """Return [size, context_size]: a multiple of the identity, or of a semi-orthogonal matrix."""
        is_square = self.size == self.context_size
        return _CONTEXT_GAIN * (
            torch.eye(self.size) if is_square else nn.init.orthogonal_(torch.empty(self.size, self.context_size))
        )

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
        weight, bias = self.readout.weight[: 2 * num_types + 1], self.readout.bias[: 2 * num_types + 1]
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
        return self.readout(hidden)[..., : 2 * num_types + 1]
