"""SNAIL (Mishra et al. 2018): temporal convolutions and causal attention over the support words, then a query word.

Every query word is the last step of a sequence of its own. All layers are causal, so the support words' states do not
depend on it, and one pass serves the whole query set.
"""

import math
from collections.abc import Mapping
from typing import ClassVar

import torch
from torch import Tensor, nn

from ..models.crf import Transitions
from ..models.head_batches import EncodedBatch
from ..models.modeling_fewshot_ner import FewShotNerForTokenClassification
from ..models.text_tag_ids import class_of, count_tags
from ..training.arguments import MethodArguments
from ..training.episode_features import Tasks
from .layers import Baseline, LinearCrf, best_paths, crf_loss

_FILTERS, _DILATIONS = 16, (1, 2, 4, 8, 16, 32, 64)
_KEY_SIZE = _VALUE_SIZE = 64
_MATCHING_SHARPNESS, _MATCHING_GAIN = 10.0, 6.0


class DenseBlock(nn.Module):
    """A gated causal convolution over a step and the one `dilation` before it."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.dilation, self.added = dilation, _FILTERS
        self.now, self.before = nn.Linear(width, 2 * _FILTERS), nn.Linear(width, 2 * _FILTERS, bias=False)

    def forward(self, support: Tensor, query: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        earlier = nn.functional.pad(self.before(support), (0, 0, self.dilation, 0))
        before_query = earlier.take_along_dim(lengths[:, None, None], dim=1)
        return _gated(self.now(support) + earlier[:, : support.shape[1]]), _gated(self.now(query) + before_query)


class AttentionBlock(nn.Module):
    """Each step reads the steps before it."""

    def __init__(self, width: int, key_size: int = _KEY_SIZE) -> None:
        super().__init__()
        self.added = _VALUE_SIZE
        self.queries, self.keys = nn.Linear(width, key_size), nn.Linear(width, key_size, bias=False)
        self.values = nn.Linear(width, _VALUE_SIZE)

    def forward(self, support: Tensor, query: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        keys, values = self.keys(support), self.values(support)
        is_word = torch.arange(support.shape[1], device=support.device) < lengths[:, None, None]
        attend = nn.functional.scaled_dot_product_attention
        for_support = attend(self.queries(support), keys, values, is_causal=True)
        return for_support, attend(self.queries(query), keys, values, is_word)


class Snail(Baseline[EncodedBatch]):
    """A support word comes with its tag, and a query word with zeros. A CRF reads the query words' last states."""

    # At ten times this rate it forgets how to match words, and stays at chance.
    defaults: ClassVar[Mapping[str, object]] = {"learning_rate": 3e-4}

    def __init__(
        self, model: FewShotNerForTokenClassification, arguments: MethodArguments | None = None, ways: int = 5
    ) -> None:
        super().__init__(model, arguments, ways)
        self.num_tags = count_tags(self.ways)
        first = AttentionBlock(self.size + self.num_tags, self.size)
        self.blocks = nn.ModuleList([first])
        width = self.size + self.num_tags + _VALUE_SIZE
        for dilation in (*_DILATIONS, None) * 2:
            block = DenseBlock(width, dilation) if dilation else AttentionBlock(width)
            self.blocks.append(block)
            width += block.added
        self.classifier = LinearCrf(width, self.ways)
        self._start_by_matching(first)

    @torch.no_grad()
    def _start_by_matching(self, first: AttentionBlock) -> None:
        """From random weights, SNAIL takes very many episodes to find that it should copy similar words' tags."""
        copied = min(self.num_tags, _VALUE_SIZE)
        gain = math.sqrt(_MATCHING_SHARPNESS / math.sqrt(self.size))
        for layer in (first.queries, first.keys):
            layer.weight.copy_(gain * torch.eye(*layer.weight.shape))
        first.values.weight[:copied], first.values.bias[:copied] = 0, 0
        first.values.weight[:copied, self.size :] = torch.eye(copied, self.num_tags)
        classes = class_of(torch.arange(self.num_tags, device=first.values.weight.device))
        start = self.size + self.num_tags
        self.classifier.weight[:, start : start + copied] = _MATCHING_GAIN * (classes[:, None] == classes[:copied])
        self.classifier.weight[0] = 0

    def loss(self, support: Tasks, query: Tasks) -> Tensor:
        known, batch = support.encode_with(query)
        return crf_loss(batch, *self(known, batch))

    def adapt(self, support: Tasks) -> EncodedBatch:
        return support.encode()

    def tag(self, adapted: EncodedBatch, query: Tasks) -> Tensor:
        batch = query.encode()
        return best_paths(batch, *self(adapted, batch))

    def forward(self, known: EncodedBatch, batch: EncodedBatch) -> tuple[Tensor, Transitions]:
        tags = known.labels[..., None] == torch.arange(self.num_tags, device=known.labels.device)
        support = torch.cat([self.word_vectors(known), tags], -1)
        query = nn.functional.pad(self.word_vectors(batch), (0, self.num_tags))
        lengths = torch.bincount(known.word_index[known.mask] // support.shape[1])
        for block in self.blocks:
            for_support, for_query = block(support, query, lengths)
            support, query = torch.cat([support, for_support], -1), torch.cat([query, for_query], -1)
        return self.classifier(query, batch.num_types)


def _gated(values: Tensor) -> Tensor:
    signal, gate = values.chunk(2, -1)
    return signal.tanh() * gate.sigmoid()
