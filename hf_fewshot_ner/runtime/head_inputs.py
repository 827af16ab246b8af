"""What head.onnx takes, beside the encoder's hidden states."""

import numpy as np

TRANSITION_NAMES = ("start", "between", "end")


def head_inputs(hidden_states: np.ndarray, word_ids: np.ndarray) -> dict[str, np.ndarray]:
    """`word_ids` [batch, tokens] holds each token's word, and -1 at special tokens and padding."""
    belongs = word_ids[:, None, :] == np.arange(word_ids.max() + 1)[:, None]  # [batch, most words, tokens]
    sizes = belongs.sum(2, keepdims=True, dtype=np.float32)
    word_rows = np.flatnonzero(sizes)
    return {
        "hidden_states": hidden_states,
        "pooling": belongs / np.maximum(sizes, 1),
        "word_rows": word_rows,
        "is_first": word_rows % belongs.shape[1] == 0,
    }
