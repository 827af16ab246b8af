"""Run an exported encoder on onnxruntime. The head stays in PyTorch, so that it can adapt."""

import os
import shutil
from pathlib import Path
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
from ..runtime.files import ENCODER_NAME, ENCODER_WEIGHTS_NAME, HEAD_NAME
from ..runtime.sessions import Graph
from .onnx_head import export_head


class OnnxEncoder(nn.Module):
    """Maps collated inputs to the hidden states that the head reads: [batch, tokens, layers, hidden]."""

    def __init__(self, files: list[Path], providers: list[str] | None = None) -> None:
        super().__init__()
        self.files = files
        # Spinning threads would hold the cores while PyTorch runs the head.
        self._graph = Graph(files[0], torch.get_num_threads(), providers, spins=False)

    def forward(self, **inputs: Tensor) -> Tensor:
        return torch.from_numpy(self._graph({name: tensor.numpy() for name, tensor in inputs.items()})[0])

    def save_graphs(self, model: FewShotNerForTokenClassification, folder: Path) -> None:
        """The head's graph holds the context, so it is made anew for each model that shares this encoder."""
        for file in self.files:
            shutil.copyfile(file, folder / file.name)
        if model.config.entity_types:
            export_head(model, folder / HEAD_NAME)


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
            graph = cached_file(name, ENCODER_NAME, **options)
            weights = cached_file(name, ENCODER_WEIGHTS_NAME, _raise_exceptions_for_missing_entries=False, **options)
        encoder = OnnxEncoder([Path(file) for file in (graph, weights) if file], providers)
        model = FewShotNerForTokenClassification(config, encoder)
        fill_weights(model, read_weights(name, kwargs), name)
        return cls(model, saved_tokenizer(config, name, kwargs), threshold=threshold)
