"""Run an encoder over sentences and give one vector per word and layer."""

import contextlib
import logging
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from .precision import PRECISIONS, half_dtype, with_half_weights
from .subwords import SubwordBatcher, Words, batches_by_length

logger = logging.getLogger(__name__)

# Maps collated inputs to token states [batch, tokens, layers, hidden].
TokenEncoder = Callable[..., Tensor]

_CPU_TOKEN_BUDGET = 2048
_LARGE_TOKEN_BUDGET = 32768
_MAX_UNKNOWN_SHARE = 0.2
_FEWEST_WORDS_TO_JUDGE, _MOST_WORDS_TO_JUDGE = 8, 2000


class WordEncoder:
    """Encodes sentences of any length, each distinct one once, in batches of similar length."""

    def __init__(self, model: Any, tokenizer: Any, *, precision: str = "fp32", run: TokenEncoder | None = None) -> None:
        if precision not in PRECISIONS:
            raise ValueError(f"Unknown precision {precision!r}. Choose from {', '.join(PRECISIONS)}.")
        self.model = model
        self.precision = precision
        self.batcher = SubwordBatcher(tokenizer, getattr(model.config.encoder_config, "max_position_embeddings", None))
        self._run = run
        self._has_warned = model.config.has_char_gru  # which spells every word

    def __call__(
        self, sentences: Sequence[Words], then: Callable[[Tensor, list[int]], Tensor] | None = None
    ) -> list[Tensor]:
        """Return [words, layers, hidden] for each sentence.

        `then` maps each batch's words, given with the sentences' lengths, so that less is kept in memory.
        """
        distinct = list(dict.fromkeys(sentences))
        windows = self.batcher.windows(distinct)
        # A packed recurrent network spends nothing on padding, but pays for every batch.
        is_recurrent = hasattr(self.batcher.tokenizer, "spell")
        is_cpu_transformer = self.model.device.type == "cpu" and not is_recurrent
        budget = _CPU_TOKEN_BUDGET if is_cpu_transformer else _LARGE_TOKEN_BUDGET
        encoded: dict[int, Tensor] = {}
        run = self._run or self._model_runner()
        for batch in batches_by_length((window.length for window in windows), budget, avoid_padding=is_cpu_transformer):
            inputs = self.batcher.collate([windows[index] for index in batch])
            counts = [len(windows[index].words) for index in batch]
            word_ids = inputs.pop("word_ids")
            features = pool_words(run(**inputs).to(self.model.device), word_ids, counts)
            encoded.update(zip(batch, (then(features, counts) if then else features).split(counts), strict=True))

        parts: list[list[Tensor]] = [[] for _ in distinct]
        for index, window in enumerate(windows):
            is_whole = window.keep == slice(0, len(window.words))
            parts[window.sentence].append(encoded[index] if is_whole else encoded[index][window.keep])
        joined = {
            words: part[0] if len(part) == 1 else torch.cat(part) for words, part in zip(distinct, parts, strict=True)
        }
        return [joined[words] for words in sentences]

    def _model_runner(self) -> TokenEncoder:
        encoder, device = self.model.encoder, self.model.encoder.device
        dtype = half_dtype(self.precision, device.type, self.model.config.encoder_width)
        if dtype is not None and not (torch.is_grad_enabled() or encoder.training):
            encoder = with_half_weights(encoder, dtype)

        def run(**inputs: Tensor) -> Tensor:
            inputs = {name: tensor.to(device) for name, tensor in inputs.items()}
            with contextlib.nullcontext() if dtype is None else torch.autocast(device.type, dtype):
                return read_layers(encoder, self.model.config.encoder_layers, **inputs)

        return run

    def warn_of_unknown_text(self, sentences: Sequence[Words]) -> None:
        """Warn, once, if the tokenizer lacks much of this text."""
        words = [] if self._has_warned else [word for words in sentences for word in words]
        if len(words) < _FEWEST_WORDS_TO_JUDGE:
            return
        share = self.batcher.unknown_share(words[:: len(words) // _MOST_WORDS_TO_JUDGE + 1])
        if share > _MAX_UNKNOWN_SHARE:
            self._has_warned = True
            logger.warning(
                "%.0f%% of the words are unknown to this encoder's tokenizer, so expect poor results. "
                "Adapt an encoder for your language instead: --model FacebookAI/xlm-roberta-base, "
                "or that name in NerPipeline.from_pretrained.",
                100 * share,
            )


class RememberingEncoder:
    """Stands in for a `WordEncoder`, so that several taggers share one pass over the same text."""

    def __init__(self, encoder: WordEncoder) -> None:
        self.model, self.warn_of_unknown_text = encoder.model, encoder.warn_of_unknown_text
        self.batcher, self.precision, self._encoder = encoder.batcher, encoder.precision, encoder
        self._features: dict[Words, Tensor] = {}

    def __call__(
        self, sentences: Sequence[Words], then: Callable[[Tensor, list[int]], Tensor] | None = None
    ) -> list[Tensor]:
        new = [words for words in sentences if words not in self._features]
        self._features.update(zip(new, self._encoder(new), strict=True))
        return [then(self._features[words], [len(words)]) if then else self._features[words] for words in sentences]


def read_layers(encoder: Any, layers: Sequence[int], **inputs: Tensor) -> Tensor:
    """Return the hidden states that the head reads: [batch, tokens, layers, hidden]."""
    no_cache = {"use_cache": False} if getattr(encoder.config, "use_cache", False) else {}
    states = encoder(**inputs, output_hidden_states=True, **no_cache).hidden_states
    return torch.stack([states[layer] for layer in layers], dim=2)


def pool_words(states: Tensor, word_ids: Tensor, counts: Sequence[int]) -> Tensor:
    """Average each word's tokens: [batch, tokens, layers, hidden] -> [all the batch's words, layers, hidden]."""
    total = sum(counts)
    first_words = torch.tensor([0, *counts[:-1]], device=word_ids.device).cumsum(0)
    # Special tokens and padding are added to a spare row.
    rows = torch.where(word_ids >= 0, word_ids + first_words[:, None], total).flatten()
    sizes = torch.bincount(rows, minlength=total + 1)[:total].clamp(min=1).to(states.device)
    flat = states.flatten(0, 1).flatten(1).to(torch.promote_types(states.dtype, torch.float32))
    sums = flat.new_zeros(total + 1, flat.shape[1]).index_add_(0, rows.to(states.device), flat)
    return (sums[:total] / sizes[:, None]).view(total, *states.shape[2:])
