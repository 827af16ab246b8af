"""From emissions to entities with their probabilities, for chains of any length. Imports no torch."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .text_tag_ids import OUTSIDE_ID, begins, inside_tag, type_of
from .text_tags import ScoredSpan

# Finite, because logsumexp over nothing but -inf has a NaN gradient.
IMPOSSIBLE = -1e30

# A long chain is decoded as overlapping pieces in one batch. A chain forgets its past within a few words, so two pieces
# agree long before the middle of their overlap.
_PIECE_WORDS = 512
_OVERLAP_WORDS = 96
_MAX_SCORES_PER_STEP = 250_000
_MAX_SCORES_PER_BATCH = 2_000_000
_TINY = 1e-300


class TransitionArrays(NamedTuple):
    """Scores for the first tag [tags], each pair of tags [from, to] and the last tag [tags]."""

    start: np.ndarray
    between: np.ndarray
    end: np.ndarray


def path_spans(path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first word of each entity in a valid path of tag ids, and the word after its last."""
    starts = np.flatnonzero(begins(path))
    breaks = np.append(np.flatnonzero(begins(path) | (path == OUTSIDE_ID)), len(path))
    return starts, breaks[np.searchsorted(breaks, starts, "right")]


def join_word_pieces(emissions: np.ndarray, owners: Sequence[int], transitions: TransitionArrays) -> np.ndarray:
    """Sum the emissions [pieces, tags] of each word's pieces. `owners` holds each piece's word, in order."""
    is_first = np.diff(owners, prepend=-1) > 0
    if is_first.all():
        return emissions
    # A word's later pieces stay in whatever its first piece is in: `O`, or `I` of the same type.
    inside = inside_tag(np.arange(emissions.shape[1]))
    staying = emissions[:, inside] + transitions.between[inside, inside]
    return np.add.reduceat(np.where(is_first[:, None], emissions, staying), np.flatnonzero(is_first))


def decode(chains: Sequence[np.ndarray], transitions: TransitionArrays) -> list[list[ScoredSpan]]:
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


def _pieces(chain: np.ndarray) -> list[np.ndarray]:
    if not len(chain):
        return []
    starts = range(0, max(len(chain) - _OVERLAP_WORDS, 1), _PIECE_WORDS - _OVERLAP_WORDS)
    return [chain[start : start + _PIECE_WORDS] for start in starts]


def _decode_pieces(pieces: Sequence[np.ndarray], transitions: TransitionArrays) -> list[np.ndarray]:
    """Return [3, words] for each piece: the best path and its two span factors."""
    num_tags = len(transitions.start)
    waiting = sorted(range(len(pieces)), key=lambda index: -len(pieces[index]))
    results: dict[int, np.ndarray] = {}
    while waiting:
        most = min(_MAX_SCORES_PER_STEP // num_tags**2, _MAX_SCORES_PER_BATCH // pieces[waiting[0]].size)
        batch, waiting = waiting[: max(most, 1)], waiting[max(most, 1) :]
        lengths = np.array([len(pieces[index]) for index in batch])
        # Step t holds word t of each piece that has one. The pieces are sorted, so those are the first ones.
        counts = (lengths > np.arange(lengths[0])[:, None]).sum(1)
        positions = np.concatenate([np.arange(length) for length in lengths])
        order = np.argsort(positions, kind="stable")
        emissions = np.concatenate([pieces[index] for index in batch], dtype=np.float64)
        steps = np.split(emissions[order], counts.cumsum()[:-1])
        decoded = np.empty((3, len(order)))
        decoded[:, order] = _decode_steps(steps, transitions)
        results.update(zip(batch, np.split(decoded, lengths.cumsum()[:-1], axis=1), strict=True))
    return [results[index] for index in range(len(pieces))]


def _decode_steps(steps: list[np.ndarray], transitions: TransitionArrays) -> np.ndarray:
    """Return the best path, p(its tag at a word), and p(the entity goes on | that tag), for the steps end to end.

    By the chain rule, a span's probability is the first factor at its first word, times the second at every word but
    its last, times one minus the second at its last.
    """
    path = _viterbi(steps, transitions)
    prefixes, suffixes = _prefixes_and_suffixes(steps, transitions)
    tag_probability = _probability_of(np.concatenate(path), np.concatenate(prefixes) + np.concatenate(suffixes))

    counts = [*map(len, steps), 0]
    has_next = np.concatenate([np.arange(count) < next_count for count, next_count in itertools.pairwise(counts)])
    tags = np.concatenate(path)
    ahead = (np.concatenate(steps) + np.concatenate(suffixes))[len(steps[0]) :]  # [words after a first one, tags]
    goes_on = np.zeros(len(tags))
    goes_on[has_next] = _probability_of(inside_tag(tags[has_next]), transitions.between[tags[has_next]] + ahead)
    return np.stack([tags, tag_probability, goes_on])


def _viterbi(steps: list[np.ndarray], transitions: TransitionArrays) -> list[np.ndarray]:
    best = [transitions.start + steps[0]]  # [pieces, tags]
    for step in steps[1:]:
        previous = best[-1][: len(step)].T  # [from, pieces]
        best.append((previous[:, :, None] + transitions.between[:, None]).max(0) + step)

    # Back-pointers are recomputed along the chosen path alone, which is faster than keeping them all.
    path = [np.zeros(0, dtype=np.int64)]
    for scores in reversed(best):
        following = np.tile(transitions.end, (len(scores), 1))
        following[: len(path[-1])] = transitions.between.T[path[-1]]
        path.append((scores + following).argmax(1))
    return path[:0:-1]


def _prefixes_and_suffixes(
    steps: list[np.ndarray], transitions: TransitionArrays
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Return the forward and backward log scores, each up to a constant per word."""
    factors = np.exp(transitions.between - transitions.between.max())

    def moved(scores: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(np.exp(scores - scores.max(1, keepdims=True)) @ matrix, _TINY))

    prefixes = [transitions.start + steps[0]]
    for step in steps[1:]:
        prefixes.append(moved(prefixes[-1][: len(step)], factors) + step)
    suffixes = [np.tile(transitions.end, (len(step), 1)) for step in steps]
    for index in reversed(range(1, len(steps))):
        suffixes[index - 1][: len(steps[index])] = moved(steps[index] + suffixes[index], factors.T)
    return prefixes, suffixes


def _probability_of(tags: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return the softmax of scores [words, tags] at each word's own tag."""
    weights = np.exp(scores - scores.max(1, keepdims=True))
    return weights[np.arange(len(tags)), tags] / weights.sum(1)


def _join(pieces: list[np.ndarray]) -> np.ndarray | None:
    """Join pieces in the middle of each overlap. Return None if two of them disagree there."""
    if len(pieces) < 2:
        return pieces[0] if pieces else np.zeros((3, 0))
    half = _OVERLAP_WORDS // 2
    for left, right in itertools.pairwise(pieces):
        if not np.allclose(left[:, -half - 1 : -half + 1], right[:, half - 1 : half + 1], atol=1e-6):
            return None
    cores = [piece[:, :-half] for piece in pieces[:-1]] + pieces[-1:]
    return np.concatenate([cores[0], *(core[:, half:] for core in cores[1:])], axis=1)


def _spans(decoded: np.ndarray) -> list[ScoredSpan]:
    if not decoded[0].any():
        return []
    path = decoded[0].astype(np.int64)
    starts, ends = path_spans(path)
    tag_probability, goes_on = decoded[1:]
    continued = np.concatenate([[0], np.log(np.maximum(goes_on, _TINY)).cumsum()])
    scores = tag_probability[starts] * np.exp(continued[ends - 1] - continued[starts]) * (1 - goes_on[ends - 1])
    columns = starts, ends, type_of(path[starts]), scores.clip(0, 1)
    return [ScoredSpan(*span) for span in zip(*(column.tolist() for column in columns), strict=True)]
