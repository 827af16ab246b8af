"""Pack the encoded sentences of several tasks into one batch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .crf import UNKNOWN_LABEL, labels_to_allowed
from .example import Example
from .subwords import Words, batches_by_length
from .words import spaced_words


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

    def in_groups(self, budget: int) -> Iterator["EncodedBatch"]:
        """Split the CRF's view into groups of similar length, each of at most `budget` padded words."""
        lengths = self.mask.sum(1).tolist()
        for rows in batches_by_length(lengths, budget, avoid_padding=False):
            views = {
                name: getattr(self, name)[rows, : lengths[rows[0]]] for name in ("word_index", "mask", "crf_labels")
            }
            yield replace(self, weights=self.weights[rows], **views)


def encoder_words(example: Example) -> Words:
    return tuple(spaced_words(example.text, example.words))


def label_ids(example: Example, types: Sequence[str]) -> np.ndarray:
    """Return each word's tag id. An entity whose type is not in `types` is `O`."""
    labels = np.zeros(len(example.words), dtype=np.int64)
    for start, end in example.unlabelled:
        labels[slice(*example.word_range(start, end))] = UNKNOWN_LABEL
    for first, last, name in example.word_spans():
        if name in types:
            labels[first] = begin = 2 * types.index(name) + 1
            labels[first + 1 : last] = begin + 1
    return labels


def make_batch(
    tasks: Sequence[Sequence[Example]], types: Sequence[Sequence[str]], features: Sequence[Tensor]
) -> EncodedBatch:
    """`features` holds [words, layers, hidden] for every sentence of every task, in order."""
    device = features[0].device
    labels = [[label_ids(example, names) for example in task] for task, names in zip(tasks, types, strict=True)]
    task_labels = pad_sequence([torch.from_numpy(np.concatenate(task)) for task in labels], True, UNKNOWN_LABEL)
    is_word = torch.arange(task_labels.shape[1]) < torch.tensor([sum(map(len, task)) for task in labels])[:, None]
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
    unsought = torch.tensor(
        [
            [example.labelled_types is not None and name not in example.labelled_types for name in names]
            for task, names in zip(tasks, types, strict=True)
            for example in task
        ]
    )  # [sentences, types]
    if not unsought.any():
        return labels
    open_tags = torch.nn.functional.pad(unsought.repeat_interleave(2, dim=1), (1, 0))
    return labels_to_allowed(labels, open_tags.shape[1]) | ((labels == 0)[..., None] & open_tags[:, None])
