"""The character-CNN BiGRU in operations that ONNX has. The original's packing cannot be traced."""

import torch
from torch import Tensor, nn

from ..models.encoder_spelling import CHAR_PADDING
from ..models.modeling_char_gru import CharCnn, CharGruModel


class ExportableCharGru(nn.Module):
    """For tracing only: outside an export, the GRU operation gives no real values."""

    def __init__(self, encoder: CharGruModel) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, input_ids: Tensor, attention_mask: Tensor, char_ids: Tensor, spelling_ids: Tensor) -> Tensor:
        states = self.encoder.word_embeddings(input_ids)
        if self.encoder.char_cnn is not None:
            states = torch.cat([states, _spellings(self.encoder.char_cnn, char_ids)[spelling_ids]], -1)
        for layer in range(self.encoder.gru.num_layers):
            states = _gru_layer(self.encoder.gru, layer, states, attention_mask.sum(1).int())
        return states[:, :, None]


def _spellings(cnn: CharCnn, char_ids: Tensor) -> Tensor:
    embedded = cnn.embeddings(nn.functional.pad(char_ids, (0, cnn.width - 1), value=CHAR_PADDING)).mT
    responses = torch.cat([layer(embedded)[..., : char_ids.shape[1]] for layer in cnn.layers], 1)
    return (responses.relu() * (char_ids != CHAR_PADDING)[:, None]).amax(-1)


def _gru_layer(gru: nn.GRU, layer: int, inputs: Tensor, lengths: Tensor) -> Tensor:
    def both_directions(name: str) -> Tensor:
        weights = torch.stack([getattr(gru, f"{name}_l{layer}{direction}") for direction in ("", "_reverse")])
        reset, update, candidate = weights.chunk(3, 1)
        return torch.cat([update, reset, candidate], 1)  # ONNX's order of gates

    bias = torch.cat([both_directions("bias_ih"), both_directions("bias_hh")], 1)
    states = torch.onnx.ops.symbolic(
        "GRU",
        (inputs.transpose(0, 1), both_directions("weight_ih"), both_directions("weight_hh"), bias, lengths),
        {"hidden_size": gru.hidden_size, "direction": "bidirectional", "linear_before_reset": 1},
        dtype=inputs.dtype,
        shape=(inputs.shape[1], 2, inputs.shape[0], gru.hidden_size),
    )
    return states.permute(2, 0, 1, 3).flatten(2)
