"""Read word vectors in GloVe's text format."""

from pathlib import Path

import numpy as np

from .report import Report, quote
from .textfile import stream_lines


def read_word_vectors(path: Path) -> dict[str, np.ndarray]:
    """Return vectors by lower-case word. Of words that differ only by case, the first and so most frequent counts."""
    report = Report(str(path))
    vectors: dict[str, np.ndarray] = {}
    size = 0
    for number, line in enumerate(stream_lines(path, None, report), start=1):
        cells = line.rstrip().split(" ")
        is_word2vec_header = number == 1 and len(cells) == 2 and all(map(str.isdecimal, cells))
        if is_word2vec_header or not line.strip():
            continue
        size = size or len(cells) - 1
        try:
            # A few of GloVe's words hold spaces, so the numbers are counted from the right.
            word, vector = " ".join(cells[:-size]), np.array(cells[-size:], dtype=np.float32)
            if not word or not np.isfinite(vector).all():
                raise ValueError
        except ValueError:
            raise report.refuse(
                f"expected a word and {size or 'its'} numbers, but got {quote(line)}.", f"line {number}"
            ) from None
        vectors.setdefault(word.lower(), vector)
    if not vectors:
        raise report.refuse("it holds no vectors.")
    return vectors
