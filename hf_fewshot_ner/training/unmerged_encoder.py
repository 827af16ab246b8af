"""Train a model's adapter, while its encoder's own weights stay as they are."""

import copy
from collections.abc import Callable

import torch
from torch import Tensor, nn
from transformers import PreTrainedTokenizerBase

from ..models.encoder_sharing import copy_modules
from ..models.encoder_words import WordEncoder, read_layers
from ..models.modeling_fewshot_ner import FewShotNerForTokenClassification
from .loop import ParameterGroup
from .packing import PackingEncoder, can_pack

# The matrices that start at zero learn better at a higher rate (LoRA+, Hayou et al. 2024).
_UP_RATE_FACTOR = 4


class UnmergedEncoder(nn.Module):
    """A frozen copy of a model's encoder, with a copy of its adapter beside it. The model is not changed.

    Args:
        dtype: The copy computes in this type throughout, which on a CPU is much faster than autocast. The adapter's
            weights stay in float32.
    """

    def __init__(self, model: FewShotNerForTokenClassification, dtype: torch.dtype | None) -> None:
        super().__init__()
        assert model.adapter is not None
        self.layers = model.config.encoder_layers
        self.adapter = copy.deepcopy(model.adapter).requires_grad_(True)
        base = model.adapter.removed_from(model.pretrained_encoder)
        self.encoder = copy_modules(base, {weight: weight.to(dtype or weight.dtype) for weight in base.parameters()})
        if model.device.type == "cpu":  # where the fused kernel's backward pass is slow
            self.encoder.set_attn_implementation("eager")
        self.adapter.attach_to(self.encoder)

    def forward(self, **inputs: Tensor) -> Tensor:
        """Return [batch, tokens, layers, hidden]."""
        device = self.encoder.device
        inputs = {name: tensor.to(device) for name, tensor in inputs.items()}
        with torch.autocast(device.type, enabled=False):
            # A starter sees few sentences twice, and on a CPU dropout takes a tenth of the time.
            return read_layers(self.encoder.eval(), self.layers, **inputs)

    def parameter_groups(self, rate: float) -> list[ParameterGroup]:
        ups = [change.up for _, change in self.adapter.changes()]
        others = [weight for name, weight in self.adapter.named_parameters() if not name.endswith(".up")]
        return [ParameterGroup(params=others, lr=rate), ParameterGroup(params=ups, lr=_UP_RATE_FACTOR * rate)]

    def word_encoder(
        self,
        model: FewShotNerForTokenClassification,
        tokenizer: PreTrainedTokenizerBase,
        change_ids: Callable[[Tensor], Tensor] = torch.clone,
    ) -> WordEncoder:
        """Return a `WordEncoder` that runs this, on token ids that `change_ids` may add noise to."""

        def run(input_ids: Tensor, **inputs: Tensor) -> Tensor:
            return self(input_ids=change_ids(input_ids), **inputs)

        if can_pack(self.encoder):
            return PackingEncoder(model, tokenizer, run=run, dtype=self.encoder.dtype)
        return WordEncoder(model, tokenizer, run=run)

    def merge_into(self, model: FewShotNerForTokenClassification) -> None:
        """Give the model that this was made from the trained adapter, and a new encoder with it merged in."""
        assert model.adapter is not None
        adapter = copy.deepcopy(self.adapter).requires_grad_(False)
        adapter.round_for_storage()
        model.encoder = adapter.merged_into(model.adapter.removed_from(model.encoder))
        model.adapter = adapter
