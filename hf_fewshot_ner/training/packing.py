"""Encode a small batch of sentences end to end in a few rows. Padded, a quarter of its tokens would be waste."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from ..models.encoder_subwords import Window
from ..models.encoder_words import Reducer, TokenEncoder, WordEncoder, pool_words
from ..models.modeling_fewshot_ner import FewShotNerForTokenClassification

# Encoders that take a mask for each pair of tokens, and the position id of their first token.
_FIRST_POSITIONS = {"bert": 0, "roberta": 2, "xlm-roberta": 2, "mpnet": 2}
# Attention costs more in longer rows, and shorter ones fill less evenly.
_ROW_TOKENS = 80


def can_pack(encoder: PreTrainedModel) -> bool:
    return encoder.config.model_type in _FIRST_POSITIONS


class PackingEncoder(WordEncoder):
    """Each sentence attends only to itself and counts its positions from the start, so its features are unchanged."""

    def __init__(
        self,
        model: FewShotNerForTokenClassification,
        tokenizer: PreTrainedTokenizerBase,
        *,
        run: TokenEncoder,
        dtype: torch.dtype,
    ) -> None:
        super().__init__(model, tokenizer)
        self._run_packed = run
        self._dtype = dtype
        self._first_position = _FIRST_POSITIONS[model.config.encoder_settings.model_type]

    def encode_windows(self, windows: Sequence[Window], then: Reducer | None = None) -> list[Tensor]:
        inputs = self.collate(windows)
        word_ids = inputs.pop("word_ids")
        is_token = inputs.pop("attention_mask").bool()  # [windows, longest]
        places = _packed_places(is_token)  # [rows, tokens]: where each token is in the flattened batch
        is_padding = places < 0
        places = places.clamp(min=0)

        owners = (places // is_token.shape[1]).masked_fill(is_padding, -1)
        is_apart = owners[:, None, :, None] != owners[:, None, None, :]  # [rows, 1, tokens, tokens]
        mask = torch.zeros(is_apart.shape, dtype=self._dtype).masked_fill(is_apart, torch.finfo(self._dtype).min)
        packed = {name: values.flatten()[places] for name, values in inputs.items()}
        positions = places % is_token.shape[1] + self._first_position
        states = self._run_packed(**packed, attention_mask=mask, position_ids=positions)

        counts = [len(window.words) for window in windows]
        first_words = torch.tensor([0, *counts[:-1]]).cumsum(0)
        words = torch.where(word_ids >= 0, word_ids + first_words[:, None], -1).flatten()[places]
        features = pool_words(states.flatten(0, 1)[None], words.masked_fill(is_padding, -1).view(1, -1), [sum(counts)])
        if then is not None:
            features = then(features, counts)
        return list(features.split(counts))


def _packed_places(is_token: Tensor) -> Tensor:
    """Deal the windows, longest first, each to the emptiest row. Padding is -1."""
    lengths = is_token.sum(1).tolist()
    num_rows = max(1, sum(lengths) // max(_ROW_TOKENS, *lengths))
    rows: list[list[int]] = [[] for _ in range(num_rows)]
    for window in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        start = window * is_token.shape[1]
        min(rows, key=len).extend(range(start, start + lengths[window]))
    return pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=-1)
