"""The adapter: a low-rank change to the encoder's linear layers (LoRA, Hu et al. 2022).

A model's encoder always has its adapter merged in, so tagging costs nothing extra. The adapter is kept beside it, to
save the model thin and to train it further. This is not peft, which remote code cannot import, and which was slower.
"""

import functools
import re
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from transformers import initialization as init

from .configuration_fewshot_ner import FewShotNerConfig
from .encoder_sharing import Module, copy_modules

_TOKEN_TYPES = "embeddings.token_type_embeddings"
_LAYER_NUMBER = re.compile(r"\.(\d+)\.")
# A change to the queries can do all that a change to the keys would.
_KEY_PROJECTIONS = ("key", "k", "k_lin", "k_proj")


class LowRankChange(nn.Module):
    """Adds `up @ down` to one linear layer's weight."""

    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.empty(rank, layer.in_features))
        self.up = nn.Parameter(torch.empty(layer.out_features, rank))

    def reset_parameters(self) -> None:
        init.normal_(self.down, std=(3 * self.down.shape[1]) ** -0.5)
        init.zeros_(self.up)

    def forward(self, inputs: Tensor, outputs: Tensor) -> Tensor:
        hidden = inputs.flatten(0, -2) @ self.down.to(inputs.dtype).T  # [tokens, rank]
        return torch.addmm(outputs.flatten(0, -2), hidden, self.up.to(hidden.dtype).T).view_as(outputs)


class Adapter(nn.Module):
    """One change for each linear layer in the encoder's `adapter_layers`.

    With `marks_capitals` it also learns the second token type, as the first plus `capital_shift`. That gives an uncased
    encoder back the best clue to names that there is.
    """

    def __init__(self, encoder: nn.Module, config: FewShotNerConfig) -> None:
        super().__init__()
        rank, layers = config.adapter_rank, config.adapter_layers or ()
        self.capital_shift = None
        if config.marks_capitals:
            if getattr(config.encoder_config, "type_vocab_size", 0) < 2:
                raise ValueError("marks_capitals needs an encoder with two token types, as BERT has.")
            self.capital_shift = nn.Parameter(torch.empty(encoder.get_parameter(f"{_TOKEN_TYPES}.weight").shape[1]))
        self.paths = []
        for path, module in encoder.named_modules():
            if isinstance(module, nn.Linear) and _is_adapted(path, layers):
                self.paths.append(path)
                self.add_module(path.replace(".", "-"), LowRankChange(module, rank))
        if not self.paths:
            raise ValueError(f"The encoder has no linear layer for an adapter in its layers {list(layers)}.")

    def changes(self) -> Iterator[tuple[str, LowRankChange]]:
        """Yield each change with the path of its layer in the encoder."""
        for path, change in zip(self.paths, self.children(), strict=True):
            assert isinstance(change, LowRankChange)
            yield path, change

    def reset_parameters(self) -> None:
        for _, change in self.changes():
            change.reset_parameters()
        if self.capital_shift is not None:
            init.zeros_(self.capital_shift)

    @torch.no_grad()
    def round_for_storage(self) -> None:
        """Thin checkpoints hold the adapter in float16. Rounded first, it tags the same before and after saving."""
        for weight in self.parameters():
            weight.copy_(weight.half())

    def merged_into(self, encoder: Module) -> Module:
        """Return a copy of the encoder with the changes added. It shares all other weights."""
        return self._added_to(encoder, 1)

    def removed_from(self, encoder: Module) -> Module:
        """Undo `merged_into` for the linear layers. `attach_to` overrides the token types anyway."""
        return self._added_to(encoder, -1)

    def attach_to(self, encoder: nn.Module) -> None:
        """Make the encoder apply the changes as it runs, so that they get a gradient."""
        for path, change in self.changes():
            encoder.get_submodule(path).register_forward_hook(functools.partial(_apply_change, change))
        if self.capital_shift is not None:
            encoder.get_submodule(_TOKEN_TYPES).register_forward_hook(functools.partial(_shift, self.capital_shift))

    @torch.no_grad()
    def _added_to(self, encoder: Module, sign: int) -> Module:
        new_weights: dict[Tensor, Tensor] = {}
        for path, change in self.changes():
            weight = encoder.get_parameter(f"{path}.weight")
            difference = change.up.float() @ change.down.float()
            new_weights[weight] = weight + sign * difference.to(weight)
        if self.capital_shift is not None:
            types = encoder.get_parameter(f"{_TOKEN_TYPES}.weight")
            new_weights[types] = torch.cat([types[:1], types[:1] + self.capital_shift.to(types), types[2:]])
        return copy_modules(encoder, new_weights)


def _is_adapted(path: str, layers: Sequence[int]) -> bool:
    number = _LAYER_NUMBER.search(f".{path}")
    is_key = path.rpartition(".")[2] in _KEY_PROJECTIONS
    return number is not None and int(number[1]) + 1 in layers and not is_key


def _shift(shift: Tensor, layer: nn.Module, inputs: tuple[Tensor, ...], outputs: Tensor) -> Tensor:
    return layer.get_parameter("weight")[0] + inputs[0][..., None] * shift.to(outputs)


def _apply_change(change: LowRankChange, layer: nn.Module, inputs: tuple[Tensor, ...], outputs: Tensor) -> Tensor:
    return change(inputs[0], outputs)
