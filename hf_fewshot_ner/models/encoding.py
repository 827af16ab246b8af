"""Run an encoder over sentences and give one vector per word and layer."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from .subwords import SubwordBatcher, Words, batches_by_length

PRECISIONS = ("auto", "fp32", "bf16", "fp16")
# Maps collated inputs to token states [batch, tokens, layers, hidden].
TokenEncoder = Callable[..., Tensor]

_CPU_TOKEN_BUDGET = 2048
_LARGE_TOKEN_BUDGET = 32768
# Below this width, casting costs more than the faster products save.
_MIN_HALF_PRECISION_WIDTH = 384


class WordEncoder:
    """Encodes sentences of any length, each distinct one once, in batches of similar length."""

    def __init__(self, model: Any, tokenizer: Any, *, precision: str = "fp32", run: TokenEncoder | None = None) -> None:
        if precision not in PRECISIONS:
            raise ValueError(f"Unknown precision {precision!r}. Choose from {', '.join(PRECISIONS)}.")
        self.model = model
        self.precision = precision
        self.batcher = SubwordBatcher(tokenizer, getattr(model.config.encoder_config, "max_position_embeddings", None))
        self._run = run or self._run_model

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
        for batch in batches_by_length((window.length for window in windows), budget, avoid_padding=is_cpu_transformer):
            inputs = self.batcher.collate([windows[index] for index in batch])
            counts = [len(windows[index].words) for index in batch]
            word_ids = inputs.pop("word_ids")
            features = pool_words(self._run(**inputs).to(self.model.device), word_ids, counts)
            encoded.update(zip(batch, (then(features, counts) if then else features).split(counts), strict=True))

        parts: list[list[Tensor]] = [[] for _ in distinct]
        for index, window in enumerate(windows):
            is_whole = window.keep == slice(0, len(window.words))
            parts[window.sentence].append(encoded[index] if is_whole else encoded[index][window.keep])
        joined = {
            words: part[0] if len(part) == 1 else torch.cat(part) for words, part in zip(distinct, parts, strict=True)
        }
        return [joined[words] for words in sentences]

    def _run_model(self, **inputs: Tensor) -> Tensor:
        device = self.model.encoder.device
        inputs = {name: tensor.to(device) for name, tensor in inputs.items()}
        dtype = {"bf16": torch.bfloat16, "fp16": torch.float16}.get(self.precision)
        is_wide = self.model.config.encoder_config.hidden_size >= _MIN_HALF_PRECISION_WIDTH
        if self.precision == "auto" and is_wide and has_fast_bfloat16(device.type):
            dtype = torch.bfloat16
        if dtype is None:
            return self.model.encode_tokens(**inputs)
        with torch.autocast(device.type, dtype):
            return self.model.encode_tokens(**inputs)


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


@functools.cache
def has_fast_bfloat16(device_type: str) -> bool:
    """Whether the hardware computes in bf16. Emulated, it is far slower than float32."""
    if device_type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    checks = ("_is_avx512_bf16_supported", "_is_amx_tile_supported")
    return device_type == "cpu" and any(getattr(torch.cpu, name, bool)() for name in checks)
