"""From emissions to entities with their probabilities, for chains of any length."""

import itertools
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .crf import Transitions, span_factors, viterbi
from .encoder_subwords import batches_by_length
from .text_tag_ids import OUTSIDE_ID, begins, inside_tag, type_of
from .text_tags import ScoredSpan

# A long chain is decoded as overlapping pieces in one batch. A chain forgets its past within a few words, so two pieces
# agree long before the middle of their overlap.
_PIECE_WORDS = 512
_OVERLAP_WORDS = 96
_MAX_SCORES_PER_BATCH = 4_000_000


def path_spans(path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first word of each entity in a valid path of tag ids, and the word after its last."""
    starts = np.flatnonzero(begins(path))
    breaks = np.append(np.flatnonzero(begins(path) | (path == OUTSIDE_ID)), len(path))
    return starts, breaks[np.searchsorted(breaks, starts, "right")]


def join_word_pieces(emissions: Tensor, owners: Sequence[int], transitions: Transitions) -> Tensor:
    """Sum the emissions [pieces, tags] of each word's pieces. `owners` holds each piece's word, in order."""
    if len(set(owners)) == len(owners):
        return emissions
    _, rows = torch.tensor(owners, device=emissions.device).unique_consecutive(return_inverse=True)
    continues = torch.nn.functional.pad(rows[1:] == rows[:-1], (1, 0))
    # A word's later pieces stay in whatever its first piece is in: `O`, or `I` of the same type.
    inside = inside_tag(torch.arange(emissions.shape[1], device=emissions.device))
    staying = emissions[:, inside] + transitions.between[inside, inside].to(emissions)
    words = emissions.new_zeros(int(rows[-1]) + 1, emissions.shape[1])
    return words.index_add_(0, rows, torch.where(continues[:, None], staying, emissions))


@torch.no_grad()
def decode(chains: Sequence[Tensor], transitions: Transitions) -> list[list[ScoredSpan]]:
    """Return the best path's entities for each chain of emissions [words, tags]."""
    pieces = [_pieces(chain) for chain in chains]
    decoded = iter(_decode_pieces(list(itertools.chain(*pieces)), transitions))
    results = []
    for chain, own_pieces in zip(chains, pieces, strict=True):
        joined = _join([next(decoded) for _ in own_pieces])
        if joined is None:
            (joined,) = _decode_pieces([chain], transitions)
        results.append(_spans(joined))
    return results


def _pieces(chain: Tensor) -> list[Tensor]:
    if not len(chain):
        return []
    starts = range(0, max(len(chain) - _OVERLAP_WORDS, 1), _PIECE_WORDS - _OVERLAP_WORDS)
    return [chain[start : start + _PIECE_WORDS] for start in starts]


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
    if not pieces:
        return np.zeros((3, 0))
    cores = [piece[:, :-half] for piece in pieces[:-1]] + pieces[-1:]
    return np.concatenate([cores[0], *(core[:, half:] for core in cores[1:])], axis=1)


def _spans(decoded: np.ndarray) -> list[ScoredSpan]:
    path = decoded[0].astype(np.int64)
    starts, ends = path_spans(path)
    tag_probability, goes_on = decoded[1:]
    continued = np.concatenate([[0], np.log(goes_on.clip(min=1e-300)).cumsum()])
    scores = tag_probability[starts] * np.exp(continued[ends - 1] - continued[starts]) * (1 - goes_on[ends - 1])
    columns = starts, ends, type_of(path[starts]), scores.clip(0, 1)
    return [ScoredSpan(*span) for span in zip(*(column.tolist() for column in columns), strict=True)]
