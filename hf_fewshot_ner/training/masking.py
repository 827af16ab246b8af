"""Choose which tokens a masked language model must predict, and hide them."""

import numpy as np
from transformers import DataCollatorForLanguageModeling, PreTrainedTokenizerBase

MASKING_UNITS = ("subword", "word", "span")
NOT_A_TARGET = -100
# SpanBERT's lengths (Joshi et al. 2020): geometric, in words.
_SPAN_END_PROBABILITY = 0.2
_LONGEST_SPAN = 10


class Masker:
    """transformers' collator, with a seed for each block, and with whole words or spans as units."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, unit: str, share: float) -> None:
        self.unit = unit
        self.share = share
        self._special_ids = tokenizer.all_special_ids
        # It cannot mask spans, and for words it needs offsets, so there it is told which tokens to hide.
        self._collator = DataCollatorForLanguageModeling(tokenizer, mlm_probability=share if unit == "subword" else 1.0)

    def __call__(self, ids: np.ndarray, starts_word: np.ndarray, seed: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Return one block's input ids and its labels, each [tokens]."""
        random = self._collator.generator = np.random.default_rng(seed)
        may_be_hidden = ~np.isin(ids, self._special_ids)
        if self.unit != "subword":
            may_be_hidden = self._whole_units(np.cumsum(starts_word), may_be_hidden, random)
        inputs, labels = self._collator.numpy_mask_tokens(ids[None].copy(), ~may_be_hidden[None])
        return inputs[0], labels[0]

    def _whole_units(self, words: np.ndarray, is_text: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Choose words or spans of words, until they make up the share of the text."""
        wanted = max(1, round(self.share * is_text.sum()))
        chosen = np.zeros_like(is_text)
        for first in random.permutation(np.unique(words[is_text])):
            length = min(random.geometric(_SPAN_END_PROBABILITY), _LONGEST_SPAN) if self.unit == "span" else 1
            extended = chosen | (is_text & (words >= first) & (words < first + length))
            if extended.sum() <= wanted or not chosen.any():
                chosen = extended
            if chosen.sum() >= wanted:
                break
        return chosen
