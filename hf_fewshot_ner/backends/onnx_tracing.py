"""Turn a PyTorch module into a graph."""

import contextlib
import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from ..models.checkpoint_files import CheckpointError
from ..runtime.sessions import import_extra


def trace(
    module: nn.Module,
    inputs: Mapping[str, Tensor],
    axes: Mapping[str, Sequence[str]],
    outputs: Sequence[str],
    graph: Path,
    *,
    is_large: bool = False,
) -> None:
    """`axes` names each input's first axes, which may have any size."""
    import_extra("onnxscript")
    try:
        with quiet(), torch.no_grad():
            program = torch.onnx.export(
                module.eval(),
                tuple(inputs.values()),
                input_names=list(inputs),
                output_names=outputs,
                dynamic_shapes=tuple(dict(enumerate(axes[name])) for name in inputs),
                verbose=False,
            )
    except torch.onnx.errors.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().split("\n")[0]
        raise CheckpointError(f"This model's {graph.stem} cannot be exported: {cause}") from error
    assert program is not None
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, which hold local paths
    program.save(graph, external_data=is_large)


@contextlib.contextmanager
def quiet() -> Iterator[None]:
    """The exporter and the quantiser log advice for model authors, some of it to the root logger."""
    level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(level)
