"""Turn sentences of words into padded encoder inputs, whatever their length and characters. Imports no torch."""

import itertools
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np

from .forwarded import Forwarded
from .text_words import Words

logger = logging.getLogger(__name__)


class _Sliceable(Protocol):
    def __getitem__(self, words: slice, /) -> Self: ...


Spelling = TypeVar("Spelling", str, list[int])
# A tensor or an array with a row for each word.
Rows = TypeVar("Rows", bound=_Sliceable)

# A longer word is represented by its two ends, so that any word fits a window.
_MAX_WORD_TOKENS = 32
_MAX_WORD_CHARACTERS = 256
_MAX_WINDOW_TOKENS = 256
_MAX_REMEMBERED_WORDS = 200_000
# A batch this large already keeps a processor busy, so padding is all that a longer sentence would add.
_EFFICIENT_TOKENS = 768
_MAX_PADDING = 0.04
_MAX_UNKNOWN_SHARE = 0.2
_FEWEST_CHECKED_WORDS = 8
_MOST_CHECKED_WORDS = 2000


class Window(NamedTuple):
    """Words that are encoded together. Those outside `keep` are only context for those inside."""

    sentence: int
    words: Words
    tokens: list[list[int]]
    keep: slice
    length: int


class SubwordBatcher:
    """Tokenises each word alone. No word can vanish or merge with its neighbour, as it can in `word_ids()`.

    Args:
        tokenizer: One of transformers, or an export's `SavedTokenizer`.
    """

    def __init__(
        self,
        tokenizer: Forwarded,
        max_positions: int | None = None,
        *,
        glues_compounds: bool = True,
        marks_capitals: bool = False,
    ) -> None:
        self._marks_capitals = marks_capitals
        self.tokenizer = tokenizer
        self._tokens: dict[str, list[int]] = {}
        self._spells = hasattr(tokenizer, "spell")
        self._has_warned = False
        self._unknown = next(id_ for id_ in (tokenizer.unk_token_id, tokenizer.eos_token_id, 0) if id_ is not None)
        self._word_start = tokenizer.convert_tokens_to_ids("▁")
        self._is_sentencepiece = self._word_start not in (None, self._unknown)
        self._glues_compounds = glues_compounds and hasattr(tokenizer, "backend_tokenizer")
        self.prefix, self.suffix = _special_tokens(tokenizer)
        limit = _MAX_WINDOW_TOKENS
        if max_positions is not None and max_positions > 0:  # XLNet's is -1
            limit = max_positions - 2  # RoBERTa's first two positions are not usable
        limit = min(limit, tokenizer.model_max_length)
        self.max_tokens = limit - len(self.prefix) - len(self.suffix)
        self.window_tokens = self.max_tokens - max(0, limit - _MAX_WINDOW_TOKENS)

    def __getstate__(self) -> dict[str, object]:
        # Use must not change the pickle, which `datasets.map` hashes to find its cache.
        return vars(self) | {"_tokens": {}, "_has_warned": False}

    def tokenize(self, words: Sequence[str]) -> list[list[int]]:
        """Return at least one token id for each word."""
        if len(self._tokens) > _MAX_REMEMBERED_WORDS:
            self._tokens = {}
        known = self._tokens
        new = [word for word in dict.fromkeys(words) if word not in known]
        if new:
            known.update(zip(new, self._tokenize_new(new), strict=True))
        return [known[word] for word in words]

    def _tokenize_new(self, words: Sequence[str]) -> Iterator[list[int]]:
        # Lone surrogates are valid in a Python string but not in the tokenizer's.
        texts = [_ends(word, _MAX_WORD_CHARACTERS).encode("utf-8", "replace").decode() for word in words]
        encoded = self.tokenizer(texts, add_special_tokens=False, split_special_tokens=True, verbose=False)
        longest = min(_MAX_WORD_TOKENS, self.window_tokens // 4)
        for text, ids in zip(texts, encoded["input_ids"], strict=True):
            if self._is_sentencepiece and not text.startswith(" "):
                ids = self._without_word_start(text, ids)
            yield _ends(ids, longest) or [self._unknown]

    def _without_word_start(self, text: str, ids: list[int]) -> list[int]:
        """SentencePiece marks a word start before any input, even before the glued part of a compound."""
        if not self._glues_compounds:
            return ids[1:] if ids[:1] == [self._word_start] and len(ids) > 1 else ids
        backend = self.tokenizer.backend_tokenizer
        if backend.normalizer is not None:
            text = backend.normalizer.normalize_str(text).lstrip("▁ ")
        return [token.id for token in backend.model.tokenize(text)]

    def warn_of_unknown_text(self, sentences: Sequence[Words]) -> None:
        """Warn, once, if the tokenizer lacks much of this text."""
        words = [word for sentence in sentences for word in sentence]
        if self._has_warned or self._spells or len(words) < _FEWEST_CHECKED_WORDS:
            return
        share = self._unknown_share(words[:: len(words) // _MOST_CHECKED_WORDS + 1])
        if share > _MAX_UNKNOWN_SHARE:
            self._has_warned = True
            logger.warning(
                "%.0f%% of the words are unknown to this encoder's tokenizer, so expect poor results. "
                "For other languages than English, adapt --model starter-multilingual "
                "(that name in NerPipeline.from_pretrained), or an encoder for your language.",
                100 * share,
            )

    def _unknown_share(self, words: Sequence[str]) -> float:
        """Return the share of words that the tokenizer lacks, or can only spell in pieces smaller than a letter."""
        words = [word for word in words if word.strip()[:1].isalpha()]
        return sum(map(self._is_unknown, words, self.tokenize(words))) / max(len(words), 1)

    def _is_unknown(self, word: str, ids: list[int]) -> bool:
        if self._unknown in ids:
            return True
        letters = min(len(word.strip()), _MAX_WORD_TOKENS)
        # A lone character may come with a token for its space.
        too_many = max(2, letters) + (letters == 1 and word.startswith(" "))
        return not word.isascii() and len(ids) >= too_many

    def map_windows(
        self,
        sentences: Sequence[Words],
        encode: Callable[[list[Window]], list[Rows]],
        join: Callable[[list[Rows]], Rows],
    ) -> list[Rows]:
        """Encode the windows of each distinct sentence, and return every sentence's rows."""
        distinct = list(dict.fromkeys(sentences))
        windows = self.windows(distinct)
        parts: list[list[Rows]] = [[] for _ in distinct]
        for window, rows in zip(windows, encode(windows), strict=True):
            is_whole = window.keep == slice(0, len(window.words))
            parts[window.sentence].append(rows if is_whole else rows[window.keep])
        joined = {words: own[0] if len(own) == 1 else join(own) for words, own in zip(distinct, parts, strict=True)}
        return [joined[words] for words in sentences]

    def windows(self, sentences: Sequence[Words]) -> list[Window]:
        """Cover each sentence with windows whose kept words tile it."""
        tokens = iter(self.tokenize([word for words in sentences for word in words]))
        windows: list[Window] = []
        for index, words in enumerate(sentences):
            windows += self._slide(index, words, list(itertools.islice(tokens, len(words))))
        return windows

    def _slide(self, sentence: int, words: Words, tokens: list[list[int]]) -> Iterator[Window]:
        if (length := sum(map(len, tokens))) <= self.window_tokens:
            if words:
                yield Window(sentence, words, tokens, slice(0, len(words)), length)
            return
        edges = np.cumsum([0, *map(len, tokens)])
        margin = self.window_tokens // 8
        done = 0
        while done < len(words):
            first = int(np.searchsorted(edges, edges[done] - margin))
            last = int(np.searchsorted(edges, edges[first] + self.window_tokens, "right")) - 1
            kept = last if last == len(words) else int(np.searchsorted(edges, edges[last] - margin, "right")) - 1
            keep = slice(done - first, kept - first)
            yield Window(sentence, words[first:last], tokens[first:last], keep, int(edges[last] - edges[first]))
            done = kept

    def collate(self, windows: Sequence[Window]) -> dict[str, np.ndarray]:
        """Pad windows into model inputs. `word_ids` holds each token's word, and -1 at special tokens and padding."""
        extra = len(self.prefix) + len(self.suffix)
        shape = len(windows), max(window.length for window in windows) + extra
        input_ids = np.full(shape, self.tokenizer.pad_token_id or 0, dtype=np.int64)
        attention_mask = np.zeros(shape, dtype=np.int64)
        word_ids = np.full(shape, -1, dtype=np.int64)
        for row, window in enumerate(windows):
            input_ids[row, : window.length + extra] = [*self.prefix, *itertools.chain(*window.tokens), *self.suffix]
            attention_mask[row, : window.length + extra] = 1
            owners = [index for index, ids in enumerate(window.tokens) for _ in ids]
            word_ids[row, len(self.prefix) : len(self.prefix) + window.length] = owners
        arrays = {"input_ids": input_ids, "attention_mask": attention_mask, "word_ids": word_ids}
        if self._marks_capitals:
            arrays["token_type_ids"] = _capitals(windows, word_ids)
        if self._spells:
            arrays |= self._spell(windows, word_ids)
        return arrays

    def _spell(self, windows: Sequence[Window], word_ids: np.ndarray) -> dict[str, np.ndarray]:
        distinct: dict[str, int] = {}
        spelling_ids = np.zeros_like(word_ids)
        for row, window in enumerate(windows):
            spellings = np.array([distinct.setdefault(word, len(distinct)) for word in window.words])
            spelling_ids[row] = spellings[word_ids[row]]
        return {"char_ids": np.asarray(self.tokenizer.spell(list(distinct))), "spelling_ids": spelling_ids}


def batches_by_length(
    lengths: Iterable[int], budget: int, *, avoid_padding: bool = True, efficient_tokens: int = _EFFICIENT_TOKENS
) -> Iterator[list[int]]:
    """Group indices, longest first, so that each batch's padded size stays within the budget."""
    batch: list[int] = []
    longest = total = 0
    for index, length in sorted(enumerate(lengths), key=lambda item: -item[1]):
        padded = longest * (len(batch) + 1)
        is_wasteful = avoid_padding and total >= efficient_tokens and total + length < (1 - _MAX_PADDING) * padded
        if batch and (padded > budget or is_wasteful):
            yield batch
            batch, total = [], 0
        longest = longest if batch else length
        batch.append(index)
        total += length
    if batch:
        yield batch


def _capitals(windows: Sequence[Window], word_ids: np.ndarray) -> np.ndarray:
    """Return 1 at the tokens of each word that has a capital letter."""
    rows = []
    for window, own_ids in zip(windows, word_ids, strict=True):
        has_capital = np.array([*(word != word.lower() for word in window.words), False])  # the last is for id -1
        rows.append(has_capital[own_ids])
    return np.stack(rows).astype(np.int64)


def _special_tokens(tokenizer: Forwarded) -> tuple[list[int], list[int]]:
    """Return the ids that the tokenizer puts before and after a text."""
    bare = tokenizer("a", add_special_tokens=False)["input_ids"]
    wrapped = tokenizer("a", add_special_tokens=True)["input_ids"]
    start = next(index for index in range(len(wrapped)) if wrapped[index : index + len(bare)] == bare)
    return wrapped[:start], wrapped[start + len(bare) :]


def _ends(spelling: Spelling, limit: int) -> Spelling:
    if len(spelling) <= limit:
        return spelling
    tail = limit // 2
    return spelling[: limit - tail] + spelling[len(spelling) - tail :]
