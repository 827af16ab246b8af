"""Run an exported encoder on onnxruntime. The head and the CRF, a small share of the work, stay in PyTorch."""

import importlib
import os
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers.utils import cached_file

from ..models.assembly import tokenizer_of
from ..models.checkpoints import hub_options, load_head, read_config
from ..models.configuration_fewshot_ner import FewShotNerConfig
from ..models.encoders import CheckpointError, loading
from ..models.encoding import WordEncoder
from ..models.modeling_fewshot_ner import FewShotNerForTokenClassification
from ..models.pipeline_ner import NerPipeline

GRAPH_NAME = "encoder.onnx"
# A graph file holds at most 2 GB, so larger weights go beside it.
WEIGHTS_NAME = "encoder.onnx.data"


def import_extra(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"ONNX needs {error.name}. Install the package's `onnx` extra: pip install onnx onnxruntime onnxscript"
        ) from None


class OnnxEncoder(nn.Module):
    """Maps collated inputs to the hidden states that the head reads: [batch, tokens, layers, hidden]."""

    def __init__(self, files: list[Path], providers: list[str] | None = None) -> None:
        super().__init__()
        runtime = import_extra("onnxruntime")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        # Spinning threads would hold the cores while PyTorch runs the head.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self.files = files
        with loading(files[0]):
            self.session = runtime.InferenceSession(files[0], options, providers or ["CPUExecutionProvider"])

    def forward(self, **inputs: Tensor) -> Tensor:
        feed = {wanted.name: inputs[wanted.name].numpy() for wanted in self.session.get_inputs()}
        return torch.from_numpy(self.session.run(None, feed)[0])


class OnnxNerPipeline(NerPipeline):
    """A `NerPipeline` for the folder that `export_onnx` writes. It tags, adapts, saves and pushes like any other."""

    def __init__(self, model: Any, tokenizer: Any, *, threshold: float | None = None) -> None:
        super().__init__(model, tokenizer, device="cpu", threshold=threshold)
        self.word_encoder = WordEncoder(self.model, tokenizer, run=model.encoder)

    @classmethod
    def from_pretrained(  # type: ignore[override]
        cls,
        pretrained_model_name_or_path: str | os.PathLike[str],
        *,
        threshold: float | None = None,
        providers: list[str] | None = None,
        **kwargs: Any,
    ) -> Self:
        """Load an export from a folder or the Hub.

        Args:
            providers: onnxruntime's execution providers. Default: the CPU.
            kwargs: The Hub's options, such as `revision` and `token`.
        """
        name, options = os.fspath(pretrained_model_name_or_path), hub_options(kwargs)
        settings = read_config(name, kwargs)
        if not settings.get("onnx_encoder"):
            raise CheckpointError(f"{name}: this is not an ONNX export. Make one with `hf-fewshot-ner export`.")
        with loading(name):
            config = FewShotNerConfig.from_dict(settings)
            graph = cached_file(name, GRAPH_NAME, **options)
            weights = cached_file(name, WEIGHTS_NAME, _raise_exceptions_for_missing_entries=False, **options)
        encoder = OnnxEncoder([Path(file) for file in (graph, weights) if file], providers)
        model = load_head(FewShotNerForTokenClassification(config, encoder), name, kwargs)
        return cls(model, tokenizer_of(config, name, kwargs), threshold=threshold)
