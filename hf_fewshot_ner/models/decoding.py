"""From emissions to entities with their probabilities, for chains of any length."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .crf import Transitions, span_factors, viterbi
from .subwords import batches_by_length

# A long chain is decoded as overlapping pieces in one batch. A chain forgets its past within a few words, so two pieces
# agree long before the middle of their overlap.
_PIECE_WORDS = 512
_OVERLAP_WORDS = 96
_MAX_SCORES_PER_BATCH = 4_000_000


class ScoredSpan(NamedTuple):
    start: int
    end: int
    type_id: int
    score: float


def path_spans(path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first word of each entity in a valid path of tag ids, and the word after its last."""
    starts = np.flatnonzero(path % 2 == 1)
    breaks = np.append(np.flatnonzero((path % 2 == 1) | (path == 0)), len(path))
    return starts, breaks[np.searchsorted(breaks, starts, "right")]


@torch.no_grad()
def decode(chains: Sequence[Tensor], transitions: Transitions) -> list[list[ScoredSpan]]:
    """Return the best path's entities for each chain of emissions [words, tags]."""
    stride = _PIECE_WORDS - _OVERLAP_WORDS
    starts = [range(0, max(len(chain) - _OVERLAP_WORDS, 1), stride) if len(chain) else range(0) for chain in chains]
    pieces = [
        chain[start : start + _PIECE_WORDS] for chain, offsets in zip(chains, starts, strict=True) for start in offsets
    ]
    decoded = iter(_decode_pieces(pieces, transitions))
    results = []
    for chain, offsets in zip(chains, starts, strict=True):
        joined = _join([next(decoded) for _ in offsets])
        results.append(_spans(_decode_pieces([chain], transitions)[0] if joined is None else joined))
    return results


def _decode_pieces(pieces: Sequence[Tensor], transitions: Transitions) -> list[np.ndarray]:
    """Return [3, words] for each piece: the best path and its two span factors."""
    num_tags = len(transitions.start)
    budget = _MAX_SCORES_PER_BATCH // num_tags
    results: dict[int, np.ndarray] = {}
    # Viterbi holds [sentences, tags, tags] at each step, so a short piece costs as much as one of `num_tags` words.
    for batch in batches_by_length((max(len(piece), num_tags) for piece in pieces), budget, avoid_padding=False):
        emissions = pad_sequence([pieces[index] for index in batch], batch_first=True)
        lengths = [len(pieces[index]) for index in batch]
        mask = (torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]).to(emissions.device)
        path = viterbi(emissions, mask, transitions)
        factors = span_factors(emissions, path, mask, transitions)
        rows = torch.stack([path.to(factors[0].dtype), *factors], 1).cpu().numpy()
        results.update((index, row[:, :length]) for index, row, length in zip(batch, rows, lengths, strict=True))
    return [results[index] for index in range(len(pieces))]


def _join(pieces: list[np.ndarray]) -> np.ndarray | None:
    """Join pieces in the middle of each overlap. Return None if two of them disagree there."""
    half = _OVERLAP_WORDS // 2
    for left, right in itertools.pairwise(pieces):
        if not np.allclose(left[:, -half - 1 : -half + 1], right[:, half - 1 : half + 1], atol=1e-6):
            return None
    last = len(pieces) - 1
    cores = [piece[:, half if index else 0 : -half if index < last else None] for index, piece in enumerate(pieces)]
    return np.concatenate(cores, axis=1) if cores else np.zeros((3, 0))


def _spans(decoded: np.ndarray) -> list[ScoredSpan]:
    path = decoded[0].astype(np.int64)
    starts, ends = path_spans(path)
    tag_probability, goes_on = decoded[1:]
    continued = np.concatenate([[0], np.log(goes_on.clip(min=1e-300)).cumsum()])
    scores = tag_probability[starts] * np.exp(continued[ends - 1] - continued[starts]) * (1 - goes_on[ends - 1])
    columns = starts, ends, path[starts] // 2, scores.clip(0, 1)
    return [ScoredSpan(*span) for span in zip(*(column.tolist() for column in columns), strict=True)]
