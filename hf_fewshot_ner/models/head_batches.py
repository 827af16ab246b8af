"""Pack the encoded sentences of several tasks into one batch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .crf import labels_to_allowed
from .encoder_subwords import batches_by_length
from .text_example import Example
from .text_tag_ids import OUTSIDE_ID, UNKNOWN_LABEL, begin_tag, class_of, count_tags, inside_tag


@dataclass(frozen=True)
class EncodedBatch:
    """The head sees each task's words as one row, without sentence padding. The CRF sees padded sentences.

    Attributes:
        features: [tasks, words, layers, hidden]
        labels: [tasks, words]; tag ids, with -100 at padding and unknown words.
        is_first: [tasks, words]; true at each sentence's first word, and at padding.
        word_index: [sentences, longest]; positions in the flattened [tasks * words].
        mask: [sentences, longest]
        crf_labels: The labels as the CRF takes them: [sentences, longest], or with [tags] for partial labels.
        weights: [sentences]; one over the number of sentences in the task.
    """

    features: Tensor
    labels: Tensor
    is_first: Tensor
    word_index: Tensor
    mask: Tensor
    crf_labels: Tensor
    weights: Tensor
    num_types: int

    def by_sentence(self, values: Tensor) -> Tensor:
        """[tasks, words, n] -> [sentences, longest, n]"""
        return values.flatten(0, 1).index_select(0, self.word_index.flatten()).view(*self.mask.shape, -1)

    def mention_counts(self) -> Tensor:
        """Return [tasks, types]."""
        first_tags = begin_tag(torch.arange(self.num_types, device=self.labels.device))
        return (self.labels[..., None] == first_tags).sum(1)

    def with_equal_weights(self) -> "EncodedBatch":
        """Return the batch with a loss that is the sum over its sentences."""
        return replace(self, weights=torch.ones_like(self.weights))

    def in_groups(self, budget: int) -> Iterator["EncodedBatch"]:
        """Split the CRF's view into groups of similar length, each of at most `budget` padded words."""
        lengths = self.mask.sum(1).tolist()
        for rows in batches_by_length(lengths, budget, avoid_padding=False):
            words = slice(lengths[rows[0]])
            yield replace(
                self,
                word_index=self.word_index[rows, words],
                mask=self.mask[rows, words],
                crf_labels=self.crf_labels[rows, words],
                weights=self.weights[rows],
            )


def label_ids(example: Example, types: Sequence[str]) -> np.ndarray:
    """Return each word's tag id. An entity whose type is not in `types` is `O`."""
    labels = np.zeros(len(example.words), dtype=np.int64)
    for start, end in example.unlabelled:
        labels[slice(*example.word_range(start, end))] = UNKNOWN_LABEL
    for first, last, name in example.word_spans():
        if name in types:
            tag = begin_tag(types.index(name))
            labels[first] = tag
            labels[first + 1 : last] = inside_tag(tag)
    return labels


def make_batch(
    tasks: Sequence[Sequence[Example]], types: Sequence[Sequence[str]], features: Sequence[Tensor]
) -> EncodedBatch:
    """`features` holds [words, layers, hidden] for every sentence of every task, in order."""
    device = features[0].device
    labels = []
    for task, names in zip(tasks, types, strict=True):
        labels.append([label_ids(example, names) for example in task])
    rows = [torch.from_numpy(np.concatenate(task)) for task in labels]
    task_labels = pad_sequence(rows, batch_first=True, padding_value=UNKNOWN_LABEL)
    is_word = torch.arange(task_labels.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
    positions = is_word.flatten().nonzero()[:, 0]

    lengths = torch.tensor([len(sentence) for task in labels for sentence in task])
    mask = torch.arange(int(lengths.max())) < lengths[:, None]
    word_index = torch.zeros_like(mask, dtype=torch.long).masked_scatter(mask, positions)
    crf_labels = _with_partial_types(task_labels.flatten()[word_index], tasks, types)
    weights = torch.tensor([1 / len(task) for task in tasks for _ in task], dtype=torch.float64)

    with torch.autocast(device.type, enabled=False):  # in bf16, it refuses the float16 of cached features
        words = torch.cat(list(features))
    words = words.to(torch.promote_types(words.dtype, torch.float32))
    if len(words) < is_word.numel():
        words = words.new_zeros(is_word.numel(), *words.shape[1:]).index_copy_(0, positions.to(device), words)
    return EncodedBatch(
        words.view(*is_word.shape, *words.shape[1:]),
        task_labels.to(device),
        (~is_word).flatten().index_fill(0, word_index[:, 0], True).view_as(is_word).to(device),
        word_index.to(device),
        mask.to(device),
        crf_labels.to(device),
        weights.to(words.dtype).to(device),
        num_types=len(types[0]),
    )


def _with_partial_types(labels: Tensor, tasks: Sequence[Sequence[Example]], types: Sequence[Sequence[str]]) -> Tensor:
    """Let an `O` be any type that nobody looked for in its sentence."""
    rows = []
    for task, names in zip(tasks, types, strict=True):
        for example in task:
            sought = names if example.labelled_types is None else example.labelled_types
            rows.append([False, *(name not in sought for name in names)])
    is_unsought = torch.tensor(rows)  # [sentences, classes]
    if not is_unsought.any():
        return labels
    num_tags = count_tags(len(types[0]))
    is_open = is_unsought[:, class_of(torch.arange(num_tags))]  # [sentences, tags]
    return labels_to_allowed(labels, num_tags) | ((labels == OUTSIDE_ID)[..., None] & is_open[:, None])
