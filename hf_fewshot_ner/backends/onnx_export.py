"""Export a tagger's encoder to ONNX, and check the graph against PyTorch."""

import contextlib
import copy
import logging
import os
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor, nn

from ..models.checkpoint_files import CheckpointError
from ..models.checkpoint_saving import save
from ..models.encoder_subwords import SubwordBatcher
from ..models.encoder_words import read_layers
from ..models.modeling_char_gru import CharGruModel
from ..models.modeling_fewshot_ner import FewShotNerForTokenClassification
from ..models.pipeline_ner import NerPipeline
from .onnx_char_gru import ExportableCharGru
from .onnx_pipeline import GRAPH_NAME, WEIGHTS_NAME, OnnxEncoder, import_extra

_AXES = {"char_ids": ("spellings", "characters")}
_TRACED = ["A text to trace with", "And one"]
# Other sizes on every axis, to catch a graph that only fits the traced ones.
_CHECKED = ["Unquestionably the check has many more words in it than the trace", "Two words", "One"]
_TOLERANCE = 1e-3
_MAX_GRAPH_BYTES = 1.9e9


class _HiddenStates(nn.Module):
    def __init__(self, model: FewShotNerForTokenClassification) -> None:
        super().__init__()
        self.encoder = model.encoder
        self.layers = model.config.encoder_layers

    def forward(self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor | None = None) -> Tensor:
        capitals = {} if token_type_ids is None else {"token_type_ids": token_type_ids}
        return read_layers(self.encoder, self.layers, input_ids=input_ids, attention_mask=attention_mask, **capitals)


def export_onnx(
    pipeline: NerPipeline, directory: str | os.PathLike[str], *, int8: bool = False, overwrite: bool = False
) -> None:
    """Write a folder that `OnnxNerPipeline.from_pretrained` and the commands load.

    Args:
        pipeline: A tagger or a starter.
        directory: Where to write.
        int8: Quantise the encoder. It is smaller and faster, and gives slightly different entities.
        overwrite: Replace files of the same names even if the folder holds no tagger.

    Raises:
        OSError: If the encoder cannot be exported faithfully, or the folder holds other work.
        ModuleNotFoundError: Without the `onnx` extra.
    """
    for module in ("onnx", "onnxruntime", "onnxscript"):
        import_extra(module)
    if pipeline.model.config.onnx_encoder:
        raise CheckpointError("This is an ONNX export already. Export the original tagger.")
    # A copy, since other taggers may share the encoder and be using it. Plain attention is what onnxruntime can fuse.
    model = copy.deepcopy(pipeline.model).to("cpu", torch.float32).eval()
    if not model.config.has_char_gru:
        model.pretrained_encoder.set_attn_implementation("eager")
    batcher = pipeline.word_encoder.batcher
    with tempfile.TemporaryDirectory() as temporary:
        graph = Path(temporary, GRAPH_NAME)
        is_large = sum(weight.nbytes for weight in model.encoder.parameters()) > _MAX_GRAPH_BYTES
        _trace(model, _inputs(batcher, _TRACED), graph, is_large)
        _check(model, _inputs(batcher, _CHECKED), graph)
        if int8:
            graph = _quantized(graph)
        files = [file for file in (graph, graph.with_name(WEIGHTS_NAME)) if file.exists()]
        exported = model.derive(onnx_encoder=True, adapter_rank=0, adapter_layers=None)
        exported.encoder = OnnxEncoder(files)
        exported.adapter = None  # the graph has it merged in
        save(exported, directory, tokenizer=pipeline.tokenizer, overwrite=overwrite)


def _inputs(batcher: SubwordBatcher, texts: list[str]) -> dict[str, Tensor]:
    inputs = batcher.collate(batcher.windows([tuple(f" {word}" for word in text.split()) for text in texts]))
    return {name: tensor for name, tensor in inputs.items() if name != "word_ids"}


def _trace(model: FewShotNerForTokenClassification, inputs: dict[str, Tensor], graph: Path, is_large: bool) -> None:
    module = ExportableCharGru(model.encoder) if isinstance(model.encoder, CharGruModel) else _HiddenStates(model)
    try:
        with _quiet(), torch.no_grad():
            torch.onnx.export(
                module.eval(),
                tuple(inputs.values()),
                graph,
                input_names=list(inputs),
                output_names=["hidden_states"],
                dynamic_shapes=tuple(dict(enumerate(_AXES.get(name, ("batch", "tokens")))) for name in inputs),
                external_data=is_large,
                verbose=False,
            )
    except torch.onnx.errors.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().split("\n")[0]
        raise CheckpointError(
            f"A {model.config.encoder_settings.model_type} encoder cannot be exported: {cause}"
        ) from error


@torch.no_grad()
def _check(model: FewShotNerForTokenClassification, inputs: dict[str, Tensor], graph: Path) -> None:
    is_token = inputs["attention_mask"].bool()
    expected = read_layers(model.encoder, model.config.encoder_layers, **inputs)[is_token]
    error = float((OnnxEncoder([graph])(**inputs)[is_token] - expected).abs().max() / expected.abs().max())
    if not error < _TOLERANCE:
        raise CheckpointError(f"The exported encoder differs from the original by {error:.1e}, so it was not saved.")


def _quantized(graph: Path) -> Path:
    onnx, quantization = import_extra("onnx"), import_extra("onnxruntime.quantization")
    model = onnx.load(graph)
    del model.graph.value_info[:]  # the exporter's shapes clash with those that the quantiser infers
    target = graph.parent / "int8" / GRAPH_NAME
    target.parent.mkdir()
    with _quiet():
        quantization.quantize_dynamic(model, target, op_types_to_quantize=["MatMul", "Gather"], per_channel=True)
    return target


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """The exporter and the quantiser log advice for model authors, some of it to the root logger."""
    level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(level)
