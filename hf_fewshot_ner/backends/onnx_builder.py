"""Write an ONNX graph one operation at a time."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..models.forwarded import Forwarded
from ..runtime.sessions import import_extra

# The domain of onnxruntime's own operations.
MICROSOFT = "com.microsoft"

_OPSETS = {"": 18, MICROSOFT: 1}
_IR_VERSION = 10


class GraphBuilder:
    """A value is known by its name. The last operation gives the graph's output."""

    FLOAT, INT32, INT64 = 1, 6, 7  # as in onnx.TensorProto

    def __init__(self) -> None:
        self._onnx = import_extra("onnx")
        self._nodes: list[Forwarded] = []
        self._constants: list[Forwarded] = []

    def constant(self, array: np.ndarray | np.generic) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(self._onnx.numpy_helper.from_array(np.asarray(array), name))
        return name

    def add(self, operation: str, *inputs: str | np.ndarray | np.generic, **attributes: object) -> str:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = f"{operation}_{len(self._nodes)}"
        self._nodes.append(self._onnx.helper.make_node(operation, names, [output], **attributes))
        return output

    def save(self, path: Path, inputs: Sequence[str], output: str, output_shape: Sequence[int | str]) -> None:
        """The inputs are integers [batch, tokens]."""
        helper = self._onnx.helper
        self._nodes[-1].output[0] = output
        graph = helper.make_graph(
            self._nodes,
            path.stem,
            [helper.make_tensor_value_info(name, self.INT64, ["batch", "tokens"]) for name in inputs],
            [helper.make_tensor_value_info(output, self.FLOAT, output_shape)],
            self._constants,
        )
        opsets = [helper.make_opsetid(*opset) for opset in _OPSETS.items()]
        self._onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION), path)
