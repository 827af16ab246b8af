"""Fit a context to a user's examples, however many they are."""

from collections.abc import Callable

import torch
from torch import Tensor

from .crf import Transitions, negative_log_likelihood
from .head_batches import EncodedBatch

_MAX_SCORES_PER_GROUP = 500_000


def most_probable_context(
    emit: Callable[[Tensor], Tensor],
    batch: EncodedBatch,
    transitions: Transitions,
    *,
    start: Tensor,
    spread: Tensor,
    steps: int,
) -> Tensor:
    """Minimise the summed loss under a Gaussian prior around `start`.

    A few inner steps keep the context near its start, and the prior does the same. But more examples outweigh a prior,
    and no length of sentence can make the solver diverge.

    Args:
        emit: Maps a context to the batch's emissions.
        spread: The prior's standard deviation, for each row of the context.
    """
    if not steps:
        return start
    transitions = Transitions(*(scores.detach() for scores in transitions))
    groups = list(batch.in_groups(_MAX_SCORES_PER_GROUP // len(transitions.start)))
    offset = torch.zeros_like(start, requires_grad=True)

    def objective() -> Tensor:
        emissions = emit(start + spread * offset).contiguous()
        scores = emissions.detach().requires_grad_()
        total = offset.detach().square().sum() / 2
        for group in groups:  # one group's graph at a time, so that many examples fit in memory
            loss = negative_log_likelihood(group.by_sentence(scores), group.crf_labels, group.mask, transitions).sum()
            loss.backward()
            total = total + loss.detach()
        (gradient,) = torch.autograd.grad(emissions, offset, scores.grad)
        offset.grad = (gradient + offset.detach()).contiguous()
        return total

    torch.optim.LBFGS([offset], max_iter=steps, history_size=10, line_search_fn="strong_wolfe").step(objective)
    return start + spread * offset.detach()
