"""Run a bidirectional GRU over packed sentences."""

import torch
from torch import Tensor, nn


def run_packed(gru: nn.GRU, inputs: Tensor, batch_sizes: Tensor) -> Tensor:
    """Map a `PackedSequence`'s data [words, features] to [words, 2 * hidden], as `gru` itself would.

    On the CPU, the backward pass of PyTorch's packed GRU fills a tensor of the whole batch at every step. This loop
    avoids that, and takes both directions in one product.
    """
    if not inputs.is_cpu:
        return gru(nn.utils.rnn.PackedSequence(inputs, batch_sizes))[0].data
    mirror = _mirror(batch_sizes)
    for layer in range(gru.num_layers):
        input_weight, state_weight, input_bias, state_bias = (
            torch.stack([getattr(gru, f"{name}_l{layer}{direction}") for direction in ("", "_reverse")])
            for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        both = torch.stack([inputs, inputs.index_select(0, mirror)])  # [directions, words, features]
        projected = torch.baddbmm(input_bias[:, None], both, input_weight.mT)
        forwards, backwards = _recur(projected, state_weight.mT, state_bias[:, None], batch_sizes.tolist())
        inputs = torch.cat([forwards, backwards.index_select(0, mirror)], -1)
    return inputs


def _mirror(batch_sizes: Tensor) -> Tensor:
    """Return, for each packed word, the position of the word that is as far from its sentence's other end."""
    is_word = torch.arange(int(batch_sizes[0])) < batch_sizes[:, None]  # [steps, sentences]
    steps, sentences = is_word.nonzero().unbind(1)
    return (batch_sizes.cumsum(0) - batch_sizes)[is_word.sum(0)[sentences] - 1 - steps] + sentences


def _recur(projected: Tensor, weight: Tensor, bias: Tensor, batch_sizes: list[int]) -> Tensor:
    size = weight.shape[1]
    state = projected.new_zeros(2, batch_sizes[0], size)
    states = []
    for step in projected.split(batch_sizes, 1):
        state = state[:, : step.shape[1]] if step.shape[1] < state.shape[1] else state
        input_gates, input_candidate = step.split([2 * size, size], -1)
        state_gates, state_candidate = torch.baddbmm(bias, state, weight).split([2 * size, size], -1)
        reset, update = (input_gates + state_gates).sigmoid().chunk(2, -1)
        state = torch.lerp(torch.addcmul(input_candidate, reset, state_candidate).tanh(), state, update)
        states.append(state)
    return torch.cat(states, 1)
