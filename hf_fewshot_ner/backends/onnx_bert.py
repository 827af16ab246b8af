"""Write the graph of a BERT or a RoBERTa in onnxruntime's fused operations. A traced one is slower than PyTorch."""

from pathlib import Path

import numpy as np
from torch import Tensor, nn

from ..models.configuration_fewshot_ner import FewShotNerConfig
from ..models.forwarded import Forwarded
from .onnx_builder import MICROSOFT, GraphBuilder

_MODEL_TYPES = ("bert", "roberta", "xlm-roberta", "camembert")
# Seven bits, which is onnxruntime's `reduce_range`: without VNNI, products with eight overflow.
_LARGEST_WEIGHT = 63
_LARGEST_BYTE = 127


def is_bert(config: FewShotNerConfig) -> bool:
    settings = config.encoder_settings
    if settings.model_type not in _MODEL_TYPES or getattr(settings, "is_decoder", False):
        return False
    return settings.hidden_act == "gelu"


def write_bert(encoder: nn.Module, config: FewShotNerConfig, path: Path, *, int8: bool) -> None:
    graph = _Int8Bert(encoder, config) if int8 else _Bert(encoder, config)
    inputs = ["input_ids", "attention_mask", *["token_type_ids"] * config.marks_capitals]
    graph.save(path, inputs, "hidden_states", ["batch", "tokens", len(config.encoder_layers), config.encoder_width])


class _Bert(GraphBuilder):
    """Between attentions, the batch's tokens are the rows of one matrix."""

    def __init__(self, encoder: Forwarded, config: FewShotNerConfig) -> None:
        super().__init__()
        self._num_heads = config.encoder_settings.num_attention_heads
        self._batch_shape = self.add("Shape", "input_ids")
        self._flat_shape = self.constant(np.array([-1, config.encoder_width]))
        self._padded_shape = self.add("Concat", self._batch_shape, np.array([config.encoder_width]), axis=0)
        self._mask = self.add("Cast", "attention_mask", to=self.INT32)

        states = [self._embeddings(encoder.embeddings, config.marks_capitals)]
        for layer in encoder.encoder.layer[: max(config.encoder_layers)]:
            states.append(self._layer(layer, states[-1]))
        read = self.add("Concat", *(states[number] for number in config.encoder_layers), axis=1)
        sizes = np.array([len(config.encoder_layers), config.encoder_width])
        self.add("Reshape", read, self.add("Concat", self._batch_shape, sizes, axis=0))

    def _embeddings(self, embeddings: Forwarded, marks_capitals: bool) -> str:
        first_position = getattr(embeddings, "padding_idx", -1) + 1  # RoBERTa counts from after its padding
        length = self.add("Gather", self._batch_shape, np.array([1]))
        positions = self.add(
            "Slice", _array(embeddings.position_embeddings.weight[first_position:]), np.array([0]), length
        )
        types = _array(embeddings.token_type_embeddings.weight)
        total = self.add("Add", self._look_up(_array(embeddings.word_embeddings.weight), "input_ids"), positions)
        total = self.add("Add", total, self.add("Gather", types, "token_type_ids") if marks_capitals else types[0])
        return self.add("Reshape", self._normed(embeddings.LayerNorm, total), self._flat_shape)

    def _layer(self, layer: Forwarded, states: str) -> str:
        projections = layer.attention.self.query, layer.attention.self.key, layer.attention.self.value
        padded = [self.add("Reshape", product, self._padded_shape) for product in self._products(states, *projections)]
        biases = np.concatenate([_array(projection.bias) for projection in projections])
        attended = self.add(
            "MultiHeadAttention", *padded, biases, self._mask, domain=MICROSOFT, num_heads=self._num_heads
        )
        states = self._output(layer.attention.output, self.add("Reshape", attended, self._flat_shape), states)

        wide = layer.intermediate.dense
        hidden = self.add("BiasGelu", *self._products(states, wide), _array(wide.bias), domain=MICROSOFT)
        return self._output(layer.output, hidden, states)

    def _output(self, block: Forwarded, inputs: str, skipped: str) -> str:
        (product,) = self._products(inputs, block.dense)
        # On a CPU these three are thrice as fast as the fused SkipLayerNormalization.
        total = self.add("Add", self.add("Add", product, _array(block.dense.bias)), skipped)
        return self._normed(block.LayerNorm, total)

    def _normed(self, norm: nn.LayerNorm, inputs: str) -> str:
        return self.add("LayerNormalization", inputs, _array(norm.weight), _array(norm.bias), epsilon=norm.eps)

    def _look_up(self, table: np.ndarray, ids: str) -> str:
        return self.add("Gather", table, ids)

    def _products(self, inputs: str, *layers: nn.Linear) -> list[str]:
        """Multiply by each layer's weights. The next operation adds the bias."""
        return [self.add("MatMul", inputs, _array(layer.weight).T) for layer in layers]


class _Int8Bert(_Bert):
    """Each token has its own scale. With onnxruntime's one scale for a batch, its texts would affect each other."""

    def _look_up(self, table: np.ndarray, ids: str) -> str:
        rows, scales = _quantized_rows(table, _LARGEST_BYTE)
        found = self.add("Cast", self.add("Gather", rows, ids), to=self.FLOAT)
        return self.add("Mul", found, self.add("Gather", scales, ids))

    def _products(self, inputs: str, *layers: nn.Linear) -> list[str]:
        largest = self.add("ReduceMax", self.add("Abs", inputs), np.array([1]), keepdims=0)  # [tokens]
        scales = self.add("Mul", self.add("Max", largest, np.float32(1e-12)), np.float32(1 / _LARGEST_BYTE))
        zero = np.uint8(_LARGEST_BYTE + 1)
        quantized = self.add(
            "QuantizeLinear", inputs, scales, self.add("Expand", zero, self.add("Shape", scales)), axis=0
        )
        scales = self.add("Unsqueeze", scales, np.array([1]))
        products = []
        for layer in layers:
            weights, own_scales = _quantized_rows(_array(layer.weight), _LARGEST_WEIGHT)
            factors = quantized, weights.T, np.float32(1), own_scales[:, 0], zero
            products.append(self.add("Mul", self.add("MatMulIntegerToFloat", *factors, domain=MICROSOFT), scales))
        return products


def _quantized_rows(matrix: np.ndarray, largest: int) -> tuple[np.ndarray, np.ndarray]:
    """Return integers, and the scale [rows, 1] of each row."""
    scales = np.maximum(np.abs(matrix).max(1, keepdims=True), 1e-12) / largest
    return np.rint(matrix / scales).astype(np.int8), scales


def _array(weight: Tensor) -> np.ndarray:
    return weight.detach().numpy()
