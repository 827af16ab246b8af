"""Choose which tokens a masked language model must predict, and hide them."""

import numpy as np

MASKING_UNITS = ("subword", "word", "span")
# SpanBERT's lengths (Joshi et al. 2020): geometric, in words.
_SPAN_END_PROBABILITY, _LONGEST_SPAN = 0.2, 10
# BERT's shares of the chosen tokens. The rest are shown as they are.
_MASKED, _RANDOM = 0.8, 0.1


def choose_targets(
    starts_word: np.ndarray, is_text: np.ndarray, unit: str, share: float, random: np.random.RandomState
) -> np.ndarray:
    """Return which tokens of one block to predict: whole units, until they make up `share` of its text."""
    units = np.arange(len(is_text)) if unit == "subword" else np.cumsum(starts_word)
    wanted = max(1, round(share * is_text.sum()))
    chosen = np.zeros_like(is_text)
    for first in random.permutation(np.unique(units[is_text])):
        length = min(random.geometric(_SPAN_END_PROBABILITY), _LONGEST_SPAN) if unit == "span" else 1
        extended = chosen | (is_text & (units >= first) & (units < first + length))
        if extended.sum() <= wanted or not chosen.any():
            chosen = extended
        if chosen.sum() >= wanted:
            break
    return chosen


def hide(
    ids: np.ndarray, targets: np.ndarray, mask_id: int, text_ids: np.ndarray, random: np.random.RandomState
) -> np.ndarray:
    """Return the model's input. `text_ids` are those that may stand in for a target."""
    draws = random.random_sample(ids.shape)
    replacements = np.where(draws < _MASKED, mask_id, random.choice(text_ids, ids.shape))
    return np.where(targets & (draws < _MASKED + _RANDOM), replacements, ids)
