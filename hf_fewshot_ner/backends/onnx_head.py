"""Export all that lies between the encoder and the CRF: the pooling of words, the head and its contexts."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ..models.checkpoint_files import CheckpointError
from ..models.modeling_fewshot_ner import FewShotNerForTokenClassification
from ..runtime.head_inputs import TRANSITION_NAMES, head_inputs
from ..runtime.sessions import Graph
from .onnx_tracing import trace

_AXES = {
    "hidden_states": ("batch", "tokens"),
    "pooling": ("batch", "most_words", "tokens"),
    "word_rows": ("words",),
    "is_first": ("words",),
}
_TRACED = [[-1, 0, 1, 1, 2, 3, -1], [-1, 0, 1, -1, -1, -1, -1]]
# Other sizes on every axis, to catch a graph that only fits the traced ones.
_CHECKED = ([[0]], [[0, 1, 2, 3, 4], [0, 0, -1, -1, -1], [0, 1, 1, 2, -1]])
_TOLERANCE = 1e-3


class _Head(nn.Module):
    def __init__(self, model: FewShotNerForTokenClassification) -> None:
        super().__init__()
        self.model = model.derive()
        self.model.encoder = nn.Identity()
        for name, scores in zip(TRANSITION_NAMES, model.transitions(), strict=True):
            self.register_buffer(f"{name}_scores", scores.detach().clone())

    def forward(
        self, hidden_states: Tensor, pooling: Tensor, word_rows: Tensor, is_first: Tensor
    ) -> tuple[Tensor, ...]:
        words = (pooling @ hidden_states.flatten(2)).flatten(0, 1).index_select(0, word_rows)
        emissions = self.model.run_head(words.unflatten(1, hidden_states.shape[2:]), is_first)
        return emissions, *(self.get_buffer(f"{name}_scores").clone() for name in TRANSITION_NAMES)


@torch.no_grad()
def export_head(model: FewShotNerForTokenClassification, graph: Path) -> None:
    head = _Head(model)
    trace(head, _tensors(_inputs(model, _TRACED)), _AXES, ["emissions", *TRANSITION_NAMES], graph)
    exported = Graph(graph, 1)
    for word_ids in _CHECKED:
        inputs = _inputs(model, word_ids)
        expected = head(**_tensors(inputs))[0].numpy()
        if not np.allclose(exported(inputs)[0], expected, rtol=_TOLERANCE, atol=_TOLERANCE):
            raise CheckpointError("The exported head differs from the original, so it was not saved.")


def _inputs(model: FewShotNerForTokenClassification, word_ids: list[list[int]]) -> dict[str, np.ndarray]:
    shape = *np.shape(word_ids), len(model.config.encoder_layers), model.config.encoder_width
    return head_inputs(np.random.default_rng(0).standard_normal(shape, dtype=np.float32), np.array(word_ids))


def _tensors(arrays: dict[str, np.ndarray]) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}
