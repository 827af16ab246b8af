"""The CRF against pytorch-crf."""

import torch
import torchcrf
from common import Cell, compare, take_turns

from hf_fewshot_ner.models import crf

_SENTENCES, _SHORTEST, _LONGEST = 64, 10, 40
# pytorch-crf has no constraints, so forbidden moves get this score.
PEER_IMPOSSIBLE = -1e4


def measure_crf(work: str, num_tags: int, device: str, rounds: int = 31) -> Cell:
    torch.manual_seed(0)
    peer = torchcrf.CRF(num_tags, batch_first=True).to(device)
    free = crf.Transitions(peer.start_transitions, peer.transitions, peer.end_transitions)
    with torch.no_grad():
        for weights, constrained in zip(free, crf.constrain(free), strict=True):
            weights.copy_(constrained.clamp(min=PEER_IMPOSSIBLE))
    mask = (torch.arange(_LONGEST) < torch.randint(_SHORTEST, _LONGEST + 1, (_SENTENCES, 1))).to(device)
    emissions = torch.randn(*mask.shape, num_tags, device=device, requires_grad=True)
    labels = crf.viterbi(torch.randn_like(emissions), mask, crf.constrain(free)).clamp(min=0)

    def with_gradients(loss: torch.Tensor) -> list[torch.Tensor]:
        return [value.float().cpu() for value in (loss, *torch.autograd.grad(loss, [emissions, *free]))]

    def our_loss() -> object:
        return with_gradients(crf.negative_log_likelihood(emissions, labels, mask, crf.constrain(free)).sum())

    def peer_loss() -> object:
        return with_gradients(-peer(emissions, labels, mask))

    @torch.no_grad()
    def our_paths() -> object:
        paths = crf.viterbi(emissions, mask, crf.constrain(free)).tolist()
        return [path[:length] for path, length in zip(paths, mask.sum(1).tolist(), strict=True)]

    @torch.no_grad()
    def peer_paths() -> object:
        return peer.decode(emissions, mask)

    calls = {"peer": peer_loss, "ours": our_loss} if work == "loss" else {"peer": peer_paths, "ours": our_paths}
    torch.testing.assert_close(calls["ours"](), calls["peer"](), rtol=1e-4, atol=1e-3)
    return compare(**take_turns(calls, rounds))
