"""An export's tokenizer, with as much of transformers' interface as `SubwordBatcher` uses."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from tokenizers import Tokenizer

from ..models.checkpoint_files import CheckpointError
from ..models.encoder_spelling import spell


class SavedTokenizer:
    def __init__(self, folder: Path) -> None:
        try:
            self._settings = json.loads((folder / "tokenizer_config.json").read_text("utf-8"))
            self.backend_tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # tokenizers raises nothing more specific
            raise CheckpointError(f"{folder}: its tokenizer is missing or damaged. {error}") from error
        self.backend_tokenizer.no_padding()
        self.backend_tokenizer.no_truncation()
        self.backend_tokenizer.encode_special_tokens = True  # "[SEP]" in a user's text is only text
        self.model_max_length = int(self._settings.get("model_max_length", sys.maxsize))
        self.unk_token_id = self._special_id("unk_token")
        self.eos_token_id = self._special_id("eos_token")
        self.pad_token_id = self._special_id("pad_token")

    def __call__(self, texts: str | Sequence[str], *, add_special_tokens: bool, **_: object) -> dict[str, object]:
        if isinstance(texts, str):
            return {"input_ids": self.backend_tokenizer.encode(texts, add_special_tokens=add_special_tokens).ids}
        encoded = self.backend_tokenizer.encode_batch_fast(texts, add_special_tokens=add_special_tokens)
        return {"input_ids": [each.ids for each in encoded]}

    def convert_tokens_to_ids(self, token: str) -> int | None:
        return self.backend_tokenizer.token_to_id(token)

    def _special_id(self, role: str) -> int | None:
        token = self._settings.get(role)
        if isinstance(token, dict):
            token = token["content"]
        return self.convert_tokens_to_ids(token) if token else None


class SpellingTokenizer(SavedTokenizer):
    """That of the character-CNN BiGRU."""

    spell = staticmethod(spell)
