"""Pack a stream of text into a file of tokens, and read it back in blocks that need no padding."""

import hashlib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from transformers import PreTrainedTokenizerBase

_TOKEN = np.dtype("<i4")
_PASSAGE_CHARACTERS = 5000
_PASSAGES_PER_BATCH = 64


@dataclass(frozen=True)
class TokenFile:
    """Token ids end to end, with a separator after each text. An id is complemented if its token continues a word.

    Attributes:
        words: As white space counts them.
        is_whole: Whether all of the text was within the budget.
    """

    path: Path
    tokens: int
    words: int
    is_whole: bool
    digest: str

    def blocks(self, indices: Sequence[int], size: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the ids [blocks, size], and whether each token starts a word."""
        rows = np.stack([np.fromfile(self.path, _TOKEN, size, offset=i * size * _TOKEN.itemsize) for i in indices])
        return np.where(rows < 0, ~rows, rows).astype(np.int64), rows >= 0


def write_tokens(texts: Iterable[str], tokenizer: PreTrainedTokenizerBase, path: Path, max_tokens: int) -> TokenFile:
    """Read no further than the budget needs, and hold only a few passages at a time."""
    tokens = words = 0
    digest, is_whole = hashlib.sha256(), True
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        for ids, num_words in _encode(texts, tokenizer):
            if tokens >= max_tokens:
                is_whole = False
                break
            kept = ids[: max_tokens - tokens]
            file.write(kept.tobytes())
            digest.update(kept.tobytes())
            tokens += len(kept)
            words += num_words * len(kept) // len(ids)
            is_whole = len(kept) == len(ids)
    return TokenFile(path, tokens, words, is_whole, digest.hexdigest())


def _encode(texts: Iterable[str], tokenizer: PreTrainedTokenizerBase) -> Iterator[tuple[np.ndarray, int]]:
    separator = [id_ for id_ in (tokenizer.sep_token_id, tokenizer.eos_token_id) if id_ is not None][:1]
    passages = (passage for text in texts for passage in _passages(text))
    while batch := list(itertools.islice(passages, _PASSAGES_PER_BATCH)):
        # Lone surrogates are valid in a Python string but not in the tokenizer's.
        clean = [text.encode("utf-8", "replace").decode() for text, _ in batch]
        encoded = tokenizer(clean, add_special_tokens=False, split_special_tokens=True, verbose=False)
        for row, (text, is_last) in enumerate(batch):
            owners, ids = encoded.word_ids(row), encoded["input_ids"][row]
            marked = [~id_ if index and owners[index] == owners[index - 1] else id_ for index, id_ in enumerate(ids)]
            if marked:
                yield np.array(marked + separator * is_last, _TOKEN), len(text.split())


def _passages(text: str) -> Iterator[tuple[str, bool]]:
    """Cut a long text before a space. Also tell which piece is the last."""
    start = 0
    while len(text) - start > _PASSAGE_CHARACTERS:
        limit = start + _PASSAGE_CHARACTERS
        end = max(text.rfind(" ", start + 1, limit), text.rfind("\n", start + 1, limit))
        yield text[start : (start := end if end > 0 else limit)], False
    yield text[start:], True
