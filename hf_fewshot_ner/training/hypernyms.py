"""Ask a masked language model what kind of thing a mention is, by "Oslo or some other [MASK]" (Dai et al. 2021)."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from ..models.encoder_subwords import SubwordBatcher
from ..models.text_words import Words
from .mlm import logits_at

_SHORTEST_NOUN = 3
_NOUNS_PER_MENTION = 2
_LIKELIEST_NOUNS = 12


class Mention(NamedTuple):
    """Words `start` to `end` of a sentence."""

    words: Words
    start: int
    end: int


@dataclass(frozen=True)
class Pattern:
    """What stands between a mention and the mask, and how many words of the sentence and the mention are shown."""

    words: Words
    before: int
    after: int
    longest_mention: int

    def prompt(self, mention: Mention, batcher: SubwordBatcher) -> tuple[int, ...]:
        words, start, end = mention
        first = max(start - self.before, end - self.before - self.longest_mention, 0)
        left = _token_ids(batcher, (*words[first:end], *self.words))
        right = _token_ids(batcher, words[end : end + self.after])
        room = (batcher.window_tokens - 1) // 2
        return (*batcher.prefix, *left[-room:], batcher.tokenizer.mask_token_id, *right[:room], *batcher.suffix)


def fill_masks(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, prompts: Sequence[tuple[int, ...]]
) -> tuple[Tensor, Tensor]:
    """Return the last state [prompts, hidden] and the log probabilities [prompts, vocabulary] at each mask."""
    inputs = tokenizer.pad({"input_ids": list(map(list, prompts))}, return_tensors="pt").to(model.device)
    states, logits = logits_at(model, inputs["input_ids"] == tokenizer.mask_token_id, **inputs)
    return states, logits.float().log_softmax(-1)


class HypernymTeacher:
    """The corpora have some hundreds of type names. A language model has thousands more to teach."""

    _PATTERN = Pattern((" or", " some", " other"), before=5, after=2, longest_mention=4)

    def __init__(self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        self.model = model.eval().requires_grad_(False)
        self.tokenizer = tokenizer
        self._batcher = SubwordBatcher(tokenizer, getattr(model.config, "max_position_embeddings", None))
        words = sorted({token.lstrip("Ġ▁") for token in tokenizer.get_vocab()})
        words = [word for word in words if word.isascii() and word.isalpha() and word.islower()]
        words = [word for word in words if len(word) >= _SHORTEST_NOUN]
        spelled = zip(words, self._batcher.tokenize([f" {word}" for word in words]), strict=True)
        ids = {word: tokens[0] for word, tokens in spelled if len(tokens) == 1}
        self._nouns = list(ids)
        self._noun_ids = torch.tensor(list(ids.values()), device=model.device)

    @torch.no_grad()
    def __call__(self, mentions: Sequence[Mention], rng: random.Random) -> tuple[list[str], Tensor]:
        """Draw a few likely nouns for each mention. Return them all, and their probabilities [mentions, nouns]."""
        prompts = [self._PATTERN.prompt(mention, self._batcher) for mention in mentions]
        _, log_probabilities = fill_masks(self.model, self.tokenizer, prompts)
        probabilities = log_probabilities[:, self._noun_ids].softmax(-1)
        likeliest = probabilities.topk(min(_LIKELIEST_NOUNS, len(self._nouns)))
        drawn = set()
        for nouns, weights in zip(likeliest.indices.tolist(), likeliest.values.tolist(), strict=True):
            drawn.update(rng.choices(nouns, weights, k=_NOUNS_PER_MENTION))
        columns = sorted(drawn)
        return [self._nouns[column] for column in columns], probabilities[:, columns]


def _token_ids(batcher: SubwordBatcher, words: Words) -> list[int]:
    return [id_ for word in batcher.tokenize(words) for id_ in word]
