"""Export a tagger to ONNX, and check the graphs against PyTorch."""

import copy
import os
import tempfile
from pathlib import Path

import torch
from torch import Tensor, nn

from ..models.checkpoint_files import CheckpointError
from ..models.checkpoint_saving import save
from ..models.encoder_words import WordEncoder, read_layers
from ..models.modeling_char_gru import CharGruModel
from ..models.modeling_fewshot_ner import FewShotNerForTokenClassification
from ..models.pipeline_ner import NerPipeline
from ..runtime.files import ENCODER_NAME, ENCODER_WEIGHTS_NAME
from ..runtime.sessions import import_extra
from .onnx_bert import is_bert, write_bert
from .onnx_char_gru import ExportableCharGru
from .onnx_pipeline import OnnxEncoder
from .onnx_tracing import quiet, trace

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
    """Write a folder that `runtime.Tagger`, `OnnxNerPipeline.from_pretrained` and the commands load.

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
    # A copy, since other taggers may share the encoder and be using it.
    model = copy.deepcopy(pipeline.model).to("cpu", torch.float32).eval()
    with tempfile.TemporaryDirectory() as temporary:
        graph = _export_encoder(model, pipeline.word_encoder, Path(temporary), int8=int8)
        files = [file for file in (graph, graph.with_name(ENCODER_WEIGHTS_NAME)) if file.exists()]
        exported = model.derive(onnx_encoder=True, adapter_rank=0, adapter_layers=None)
        exported.encoder = OnnxEncoder(files)
        exported.adapter = None  # the graph has it merged in
        save(exported, directory, tokenizer=pipeline.tokenizer, overwrite=overwrite)


def _export_encoder(model: FewShotNerForTokenClassification, encoder: WordEncoder, folder: Path, *, int8: bool) -> Path:
    graph = folder / ENCODER_NAME
    is_large = sum(weight.nbytes for weight in model.encoder.parameters()) > _MAX_GRAPH_BYTES
    is_fused = is_bert(model.config) and not is_large
    if is_fused:
        write_bert(model.encoder, model.config, graph, int8=False)
    else:
        _trace(model, _inputs(encoder, _TRACED), graph, is_large)
    _check(model, _inputs(encoder, _CHECKED), graph)
    if not int8:
        return graph
    quantized = folder / "int8" / ENCODER_NAME
    quantized.parent.mkdir()
    if is_fused:
        write_bert(model.encoder, model.config, quantized, int8=True)
    else:
        _quantize(graph, quantized)
    return quantized


def _inputs(encoder: WordEncoder, texts: list[str]) -> dict[str, Tensor]:
    inputs = encoder.collate(encoder.batcher.windows([tuple(f" {word}" for word in text.split()) for text in texts]))
    return {name: tensor for name, tensor in inputs.items() if name != "word_ids"}


def _trace(model: FewShotNerForTokenClassification, inputs: dict[str, Tensor], graph: Path, is_large: bool) -> None:
    if not model.config.has_char_gru:
        model.pretrained_encoder.set_attn_implementation("eager")  # which onnxruntime can fuse
    module = ExportableCharGru(model.encoder) if isinstance(model.encoder, CharGruModel) else _HiddenStates(model)
    axes = {name: _AXES.get(name, ("batch", "tokens")) for name in inputs}
    trace(module, inputs, axes, ["hidden_states"], graph, is_large=is_large)


@torch.no_grad()
def _check(model: FewShotNerForTokenClassification, inputs: dict[str, Tensor], graph: Path) -> None:
    is_token = inputs["attention_mask"].bool()
    expected = read_layers(model.encoder, model.config.encoder_layers, **inputs)[is_token]
    error = float((OnnxEncoder([graph])(**inputs)[is_token] - expected).abs().max() / expected.abs().max())
    if not error < _TOLERANCE:
        raise CheckpointError(f"The exported encoder differs from the original by {error:.1e}, so it was not saved.")


def _quantize(graph: Path, target: Path) -> None:
    onnx, quantization = import_extra("onnx"), import_extra("onnxruntime.quantization")
    model = onnx.load(graph)
    del model.graph.value_info[:]  # the exporter's shapes clash with those that the quantiser infers
    with quiet():
        # The export may run on a processor without VNNI, where the full range overflows.
        quantization.quantize_dynamic(
            model, target, op_types_to_quantize=["MatMul", "Gather"], per_channel=True, reduce_range=True
        )
