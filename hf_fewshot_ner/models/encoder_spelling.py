"""The characters of words, for the character-CNN. Imports no torch."""

from collections.abc import Sequence

import numpy as np

CHAR_GRU_MODEL_TYPE = "fewshot_ner_char_gru"
# Characters are UTF-8 bytes, so no script is unknown.
CHAR_PADDING, WORD_START, WORD_END = 256, 257, 258
NUM_CHARS = 259
_EDGE_BYTES = 16


def spell(words: Sequence[str]) -> np.ndarray:
    """Return character ids [words, characters]. A long word is represented by its two ends."""
    rows = []
    for word in words:
        data = word.strip().encode("utf-8", "replace")
        if len(data) > 2 * _EDGE_BYTES:
            data = data[:_EDGE_BYTES] + data[-_EDGE_BYTES:]
        rows.append([WORD_START, *data, WORD_END])
    width = max(map(len, rows))
    return np.array([row + [CHAR_PADDING] * (width - len(row)) for row in rows], dtype=np.int64)
