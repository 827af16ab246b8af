"""Open a graph with onnxruntime."""

import importlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType

import numpy as np

from ..models.checkpoint_files import CheckpointError


def import_extra(module: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"ONNX needs {error.name}. Install the package's `onnx` extra: pip install onnx onnxruntime onnxscript"
        ) from None


class Graph:
    """Takes those of the inputs that it has a use for.

    Args:
        threads: 0 is one for each core.
    """

    def __init__(self, path: Path, threads: int, providers: Sequence[str] | None = None, *, spins: bool = True) -> None:
        runtime = import_extra("onnxruntime")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = threads
        options.enable_mem_pattern = False  # it would keep a plan for every shape of batch
        options.add_session_config_entry("session.intra_op.allow_spinning", str(int(spins)))
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self._session = runtime.InferenceSession(path, options, providers or ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors have no base class of their own
            raise CheckpointError(f"{path}: this graph is missing or damaged. {error}") from error
        self._input_names = [wanted.name for wanted in self._session.get_inputs()]

    def __call__(self, inputs: Mapping[str, np.ndarray], outputs: Sequence[str] | None = None) -> list[np.ndarray]:
        return self._session.run(outputs, {name: inputs[name] for name in self._input_names})
