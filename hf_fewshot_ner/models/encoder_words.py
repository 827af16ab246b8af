"""Run an encoder over sentences and give one vector per word and layer."""

import contextlib
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from transformers import PreTrainedTokenizerBase

from .encoder_precision import PRECISIONS, half_dtype, with_half_weights
from .encoder_subwords import SubwordBatcher, Window, batches_by_length
from .protocols import Model
from .text_words import Words

# Maps collated inputs to token states [batch, tokens, layers, hidden].
TokenEncoder = Callable[..., Tensor]
# Maps the features of several sentences, given with their lengths, to something smaller.
Reducer = Callable[[Tensor, list[int]], Tensor]

_CPU_TOKEN_BUDGET = 2048
_LARGE_TOKEN_BUDGET = 32768


class WordEncoder:
    """Encodes sentences of any length, each distinct one once, in batches of similar length.

    Args:
        run: Runs the encoder, if that takes more than calling the model's.
    """

    def __init__(
        self,
        model: Model,
        tokenizer: PreTrainedTokenizerBase,
        *,
        precision: str = "fp32",
        run: TokenEncoder | None = None,
    ) -> None:
        if precision not in PRECISIONS:
            raise ValueError(f"Unknown precision {precision!r}. Choose from {', '.join(PRECISIONS)}.")
        self.model = model
        self.precision = precision
        max_positions = getattr(model.config.encoder_config, "max_position_embeddings", None)
        self.batcher = SubwordBatcher(
            tokenizer,
            max_positions,
            glues_compounds=bool(model.config.glues_compounds),
            marks_capitals=model.config.marks_capitals,
        )
        self._run = run

    def __call__(self, sentences: Sequence[Words], then: Reducer | None = None) -> list[Tensor]:
        """Return [words, layers, hidden] for each sentence.

        `then` maps each batch's words, so that less is kept in memory.
        """
        return self.batcher.map_windows(sentences, lambda windows: self.encode_windows(windows, then), torch.cat)

    def collate(self, windows: Sequence[Window]) -> dict[str, Tensor]:
        return {name: torch.from_numpy(array) for name, array in self.batcher.collate(windows).items()}

    def encode_windows(self, windows: Sequence[Window], then: Reducer | None = None) -> list[Tensor]:
        run = self._run or self._model_runner()
        # A packed recurrent network spends nothing on padding, but pays for every batch.
        is_cpu_transformer = self.model.device.type == "cpu" and not self.model.config.has_char_gru
        budget = _CPU_TOKEN_BUDGET if is_cpu_transformer else _LARGE_TOKEN_BUDGET
        lengths = [window.length for window in windows]
        encoded: dict[int, Tensor] = {}
        for batch in batches_by_length(lengths, budget, avoid_padding=is_cpu_transformer):
            inputs = self.collate([windows[index] for index in batch])
            counts = [len(windows[index].words) for index in batch]
            word_ids = inputs.pop("word_ids")
            features = pool_words(run(**inputs).to(self.model.device), word_ids, counts)
            if then is not None:
                features = then(features, counts)
            encoded.update(zip(batch, features.split(counts), strict=True))
        return [encoded[index] for index in range(len(windows))]

    def _model_runner(self) -> TokenEncoder:
        encoder = self.model.encoder
        device = next(encoder.parameters()).device
        dtype = half_dtype(self.precision, device.type, self.model.config.encoder_width)
        if dtype is not None and not (torch.is_grad_enabled() or encoder.training):
            encoder = with_half_weights(encoder, dtype)

        def run(**inputs: Tensor) -> Tensor:
            inputs = {name: tensor.to(device) for name, tensor in inputs.items()}
            with contextlib.nullcontext() if dtype is None else torch.autocast(device.type, dtype):
                return read_layers(encoder, self.model.config.encoder_layers, **inputs)

        return run

    def remembering(self) -> "WordEncoder":
        """Return an encoder that keeps every sentence's features."""
        return _RememberingEncoder(self)

    def forgetting(self) -> "WordEncoder":
        """Return an encoder that keeps none."""
        return self

    def warn_of_unknown_text(self, sentences: Sequence[Words]) -> None:
        self.batcher.warn_of_unknown_text(sentences)


class _RememberingEncoder(WordEncoder):
    """Stands in for a `WordEncoder`, so that several taggers share one pass over the same text."""

    def __init__(self, encoder: WordEncoder) -> None:
        vars(self).update(vars(encoder))
        self._encoder = encoder
        self._features: dict[Words, Tensor] = {}

    def __call__(self, sentences: Sequence[Words], then: Reducer | None = None) -> list[Tensor]:
        new = [words for words in sentences if words not in self._features]
        self._features.update(zip(new, self._encoder(new), strict=True))
        if then is None:
            return [self._features[words] for words in sentences]
        return [then(self._features[words], [len(words)]) for words in sentences]

    def remembering(self) -> WordEncoder:
        return self

    def forgetting(self) -> WordEncoder:
        return self._encoder


def read_layers(encoder: nn.Module, layers: Sequence[int], **inputs: Tensor) -> Tensor:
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
