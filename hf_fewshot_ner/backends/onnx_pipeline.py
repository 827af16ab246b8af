"""Run an exported encoder on onnxruntime. The head and the CRF, a small share of the work, stay in PyTorch."""

import importlib
import os
from pathlib import Path
from types import ModuleType
from typing import Self

import torch
from torch import Tensor, nn
from transformers import PreTrainedTokenizerBase
from transformers.utils import cached_file

from ..models.checkpoint_assembly import saved_tokenizer
from ..models.checkpoint_errors import loading
from ..models.checkpoint_files import CheckpointError
from ..models.checkpoint_loading import config_overrides, fill_weights, latest_version, read_config, read_weights
from ..models.encoder_loading import hub_options
from ..models.encoder_words import WordEncoder
from ..models.forwarded import Forwarded
from ..models.modeling_fewshot_ner import FewShotNerForTokenClassification
from ..models.pipeline_ner import NerPipeline

GRAPH_NAME = "encoder.onnx"
# A graph file holds at most 2 GB, so larger weights go beside it.
WEIGHTS_NAME = "encoder.onnx.data"


def import_extra(module: str) -> ModuleType:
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
    """A `NerPipeline` for the folder that `export_onnx` writes. It tags, adapts, saves and pushes like any other.

    Args:
        model: A model whose encoder is an ONNX graph. `from_pretrained` loads one with its tokenizer.
        tokenizer: The encoder's.
        threshold: The least score of an entity that is returned.
    """

    def __init__(
        self,
        model: FewShotNerForTokenClassification,
        tokenizer: PreTrainedTokenizerBase,
        *,
        threshold: float | None = None,
    ) -> None:
        super().__init__(model, tokenizer, device="cpu", threshold=threshold)
        self.word_encoder = WordEncoder(self.model, tokenizer, run=model.encoder)

    @classmethod
    def from_pretrained(  # type: ignore[override]
        cls,
        pretrained_model_name_or_path: str | os.PathLike[str],
        *,
        threshold: float | None = None,
        providers: list[str] | None = None,
        **kwargs: Forwarded,
    ) -> Self:
        """Load an export from a folder or the Hub.

        Args:
            pretrained_model_name_or_path: A folder, or a name on the Hub.
            threshold: The least score of an entity that is returned. Default: the saved one.
            providers: onnxruntime's execution providers. Default: the CPU.
            kwargs: The Hub's options, such as `revision` and `token`.

        Returns:
            The pipeline.

        Raises:
            OSError: If the export is missing or damaged, or this is another kind of checkpoint.
            TypeError: For an unknown option.
        """
        name = latest_version(pretrained_model_name_or_path)
        options = hub_options(kwargs)
        config = read_config(name, kwargs)
        if config is None or not config.onnx_encoder:
            raise CheckpointError(f"{name}: this is not an ONNX export. Make one with `hf-fewshot-ner export`.")
        # An export has always taken these, and runs on the CPU at the precision that it was made with.
        others = {key: value for key, value in kwargs.items() if key not in ("device", "precision")}
        config.update(config_overrides(others))
        with loading(name):
            graph = cached_file(name, GRAPH_NAME, **options)
            weights = cached_file(name, WEIGHTS_NAME, _raise_exceptions_for_missing_entries=False, **options)
        encoder = OnnxEncoder([Path(file) for file in (graph, weights) if file], providers)
        model = FewShotNerForTokenClassification(config, encoder)
        fill_weights(model, read_weights(name, kwargs), name)
        return cls(model, saved_tokenizer(config, name, kwargs), threshold=threshold)
