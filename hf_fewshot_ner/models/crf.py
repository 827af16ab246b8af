"""A linear-chain CRF over IOB2 tags, as pure functions.

Tags are numbered as in text_tag_ids.py, and emissions are [sentences, words, tags]. A mask may have
holes: masked words are left out of the chain. Everything is twice differentiable. Shortcuts that read a tensor's
values are taken on the CPU only, so an accelerator never waits for the host.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from .crf_decoding import IMPOSSIBLE, TransitionArrays
from .text_tag_ids import OUTSIDE_ID, UNKNOWN_LABEL, class_of, inside_tag

# One step of the scaled scan shrinks a value by at most e^-_MAX_SPREAD. From above _TINY that cannot reach float64's
# floor, so any underflow shows up first as a value below _TINY.
_MAX_SPREAD = 200.0
_TINY = 1e-200
_STEPS_BETWEEN_RESCALING = 8


class Transitions(NamedTuple):
    """Scores for the first tag [tags], each pair of tags [from, to] and the last tag [tags]."""

    start: Tensor
    between: Tensor
    end: Tensor

    def numpy(self) -> TransitionArrays:
        return TransitionArrays(*(scores.detach().cpu().double().numpy() for scores in self))


def constrain(transitions: Transitions) -> Transitions:
    """Forbid an `I` tag anywhere but after `B` or `I` of its own type."""
    tags = torch.arange(len(transitions.start), device=transitions.start.device)
    is_inside = (tags != OUTSIDE_ID) & (tags == inside_tag(tags))
    classes = class_of(tags)
    is_forbidden = is_inside[None, :] & (classes[:, None] != classes[None, :])  # [from, to]
    start, between, end = (_widen(scores) for scores in transitions)
    return Transitions(start.masked_fill(is_inside, IMPOSSIBLE), between.masked_fill(is_forbidden, IMPOSSIBLE), end)


def labels_to_allowed(labels: Tensor, num_tags: int) -> Tensor:
    """Turn labels [sentences, words] into allowed tags [sentences, words, tags]. An unknown label allows every tag."""
    labels = labels[..., None]
    return (labels == torch.arange(num_tags, device=labels.device)) | (labels == UNKNOWN_LABEL)


def negative_log_likelihood(emissions: Tensor, labels: Tensor, mask: Tensor, transitions: Transitions) -> Tensor:
    """Return -log p(labels) for each sentence, summing over whatever the labels leave open.

    `labels` holds tag ids [sentences, words], with -100 for unknown, or the allowed tags [sentences, words, tags].
    """
    mask, (emissions, labels), _ = _close_holes(mask, _widen(emissions), labels)
    if labels.dim() == 2 and labels.is_cpu and not (mask & (labels == UNKNOWN_LABEL)).any():
        gold = _path_score(emissions, labels.masked_fill(~mask, 0), mask, transitions)
        return _log_partition(emissions, mask, transitions) - gold
    allowed = labels if labels.dim() == 3 else labels_to_allowed(labels, emissions.shape[-1])
    both = torch.cat([emissions, emissions.masked_fill(~allowed, IMPOSSIBLE)])
    every_path, allowed_paths = _log_partition(both, mask.repeat(2, 1), transitions).chunk(2)
    return every_path - allowed_paths


def log_partition(emissions: Tensor, mask: Tensor, transitions: Transitions) -> Tensor:
    """Return the log of the summed exponentiated scores of all paths, for each sentence."""
    mask, (emissions,), _ = _close_holes(mask, _widen(emissions))
    return _log_partition(emissions, mask, transitions)


def marginals(emissions: Tensor, mask: Tensor, transitions: Transitions) -> Tensor:
    """Return p(tag at word) [sentences, words, tags]; zero at masked words."""
    mask, (emissions,), restore = _close_holes(mask, _widen(emissions))
    prefixes, suffixes = _prefixes_and_suffixes(emissions, mask, transitions)
    return _take_words((prefixes + suffixes).softmax(-1) * mask[..., None], restore)


@torch.no_grad()
def viterbi(emissions: Tensor, mask: Tensor, transitions: Transitions) -> Tensor:
    """Return the best path [sentences, words]; -100 at masked words."""
    mask, (emissions,), restore = _close_holes(mask, emissions)
    # Rescaling each step keeps float32 as precise at word 5,000 as at word 5.
    emissions = emissions.to(torch.promote_types(emissions.dtype, torch.float32))
    emissions = (emissions - emissions.amax(-1, keepdim=True)).masked_fill(~mask[..., None], 0)
    start, between, end = (scores.to(emissions.dtype) for scores in transitions)
    into = between.T.contiguous()  # [to, from]
    steps = emissions.transpose(0, 1).contiguous().unbind()
    best = [start + steps[0]]
    for step in steps[1:]:
        previous = best[-1] - best[-1].amax(-1, keepdim=True)
        best.append((previous[:, None, :] + into).amax(-1) + step)

    # Back-pointers are recomputed along the chosen path alone: amax is several times faster than max with indices.
    into = torch.cat([into, end[None]])
    past_the_end = len(end)
    tag = torch.full(mask.shape[:1], past_the_end, device=mask.device)
    path = []
    for scores, is_padding in zip(reversed(best), reversed((~mask).unbind(1)), strict=True):
        tag = (scores + into.index_select(0, tag)).argmax(-1).masked_fill_(is_padding, past_the_end)
        path.append(tag)
    return _take_words(torch.stack(path[::-1], 1).masked_fill(~mask, UNKNOWN_LABEL), restore)


def _widen(scores: Tensor) -> Tensor:
    """Autocast leaves float64 alone."""
    return scores.float() if scores.device.type == "mps" else scores.double()


def _take_words(values: Tensor, order: Tensor | None) -> Tensor:
    if order is None:
        return values
    return values.take_along_dim(order if values.dim() == 2 else order[..., None], dim=1)


def _close_holes(mask: Tensor, *values: Tensor) -> tuple[Tensor, list[Tensor], Tensor | None]:
    """Move each sentence's words to the left. Also return the order that puts them back."""
    mask = mask.bool()
    if mask.is_cpu and not (mask[:, 1:] & ~mask[:, :-1]).any():
        return mask, list(values), None
    order = (~mask).byte().argsort(dim=1, stable=True)
    return _take_words(mask, order), [_take_words(value, order) for value in values], order.argsort(dim=1)


def _path_score(emissions: Tensor, path: Tensor, mask: Tensor, transitions: Transitions) -> Tensor:
    emitted = emissions.gather(2, path[..., None])[..., 0].masked_fill(~mask, 0).sum(1)
    pairs = (path[:, :-1] * len(transitions.start) + path[:, 1:]).flatten()
    moved = transitions.between.flatten().index_select(0, pairs).view(path[:, 1:].shape)
    last = path.gather(1, (mask.sum(1, keepdim=True) - 1).clamp(min=0))[:, 0]
    edges = transitions.start.index_select(0, path[:, 0]) + transitions.end.index_select(0, last)
    return emitted + moved.masked_fill(~mask[:, 1:], 0).sum(1) + edges * mask[:, 0]


def _log_partition(emissions: Tensor, mask: Tensor, transitions: Transitions) -> Tensor:
    last = (mask.sum(1) - 1).clamp(min=0)
    return (_scan(emissions, mask, transitions, at=last) + transitions.end).logsumexp(-1) * mask[:, 0]


def _prefixes_and_suffixes(emissions: Tensor, mask: Tensor, transitions: Transitions) -> tuple[Tensor, Tensor]:
    """Return the forward and backward log scores, each up to a constant per word."""
    positions = torch.arange(mask.shape[1], device=mask.device)
    mirror = torch.where(mask, mask.sum(1, keepdim=True) - 1 - positions, positions)
    backwards = Transitions(transitions.end, transitions.between.T, transitions.start)
    emissions = emissions.clamp(min=IMPOSSIBLE).masked_fill(~mask[..., None], 0)
    suffixes = _take_words(_scan(_take_words(emissions, mirror), mask, backwards), mirror)
    return _scan(emissions, mask, transitions), (suffixes - emissions).masked_fill(emissions <= IMPOSSIBLE, IMPOSSIBLE)


def _scan(emissions: Tensor, mask: Tensor, transitions: Transitions, at: Tensor | None = None) -> Tensor:
    """Return the log score of all prefixes that end in each tag: at every word, or at word `at` of each sentence."""

    def pick(values: Tensor) -> Tensor:  # [words, sentences, ...]
        if at is None:
            return values.transpose(0, 1)
        return values.gather(0, at[None, :, None].expand(1, -1, values.shape[-1]))[0]

    emissions = emissions.masked_fill(~mask[..., None], 0).transpose(0, 1)  # [words, sentences, tags]
    shift = emissions.detach().amax(-1, keepdim=True)
    emissions = emissions - shift
    if emissions.is_cpu and (scaled := _scan_scaled(emissions, transitions)) is not None:
        products, log_scale = pick(scaled[0]), scaled[1]
        is_zero = products == 0
        scores = products.masked_fill(is_zero, 1).log().masked_fill(is_zero, IMPOSSIBLE)
    else:
        scores, log_scale = _scan_in_log_space(emissions, transitions)
        scores = pick(scores)
    return scores + pick((shift + log_scale).cumsum(0))


def _spread(scores: Tensor) -> float:
    scores = scores.detach()
    return float(scores.masked_fill(scores < IMPOSSIBLE / 2, 0).abs().max())


def _scan_scaled(emissions: Tensor, transitions: Transitions) -> tuple[Tensor, Tensor] | None:
    """Scan with one matrix product per word. Return None if a value might have underflowed."""
    edge = max(_spread(transitions.start), _spread(transitions.between))
    if not (edge < _MAX_SPREAD / 4 and _spread(emissions) + edge < _MAX_SPREAD):
        return None
    between = transitions.between.exp()
    first, *factors = emissions.contiguous().exp().unbind()
    products = [transitions.start.exp() * first]
    scales = emissions.new_ones(*emissions.shape[:2], 1)
    for index, factor in enumerate(factors, start=1):
        product = torch.mm(products[-1], between) * factor
        if index % _STEPS_BETWEEN_RESCALING == 0:
            scales[index] = scale = product.detach().sum(-1, keepdim=True)
            product = product / scale
        products.append(product)
    stacked = torch.stack(products)
    # The second derivative of the final log squares its argument, hence the tighter bound on each word's total.
    smallest, largest = stacked.detach().amax(-1).aminmax()
    if not (smallest > 1e-100 and largest < 1e100) or ((stacked > 0) & (stacked < _TINY * largest.clamp(min=1))).any():
        return None
    return stacked, scales.log()


def _scan_in_log_space(emissions: Tensor, transitions: Transitions) -> tuple[Tensor, Tensor]:
    first, *steps = emissions.clamp(min=IMPOSSIBLE).unbind()
    scores = [transitions.start + first]
    shifts = [first.new_zeros(len(first), 1)]
    for step in steps:
        shifts.append(scores[-1].detach().amax(-1, keepdim=True))
        scores.append(((scores[-1] - shifts[-1])[:, :, None] + transitions.between).logsumexp(1) + step)
    return torch.stack(scores), torch.stack(shifts)
