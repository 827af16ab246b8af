"""The tokenizer of the character-CNN BiGRU: uncased words, and their cased spelling."""

from collections.abc import Iterable, Sequence

import torch
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from .encoder_spelling import spell


class CharGruTokenizer(PreTrainedTokenizerFast):
    """One token per word. It has no `__init__`, since a subclass with one reloads as BPE."""

    model_input_names = ["input_ids", "attention_mask"]  # noqa: RUF012

    @classmethod
    def from_words(cls, words: Iterable[str]) -> "CharGruTokenizer":
        vocabulary = dict.fromkeys(["[PAD]", "[UNK]", *(word.lower() for word in words)])
        tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(vocabulary)}, "[UNK]"))
        tokenizer.normalizer = normalizers.Lowercase()
        tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(r"\s+"), "removed")
        return cls(tokenizer_object=tokenizer, pad_token="[PAD]", unk_token="[UNK]")

    def spell(self, words: Sequence[str]) -> torch.Tensor:
        """Return character ids [words, characters]."""
        return torch.from_numpy(spell(words))
