"""Encode episodes, and keep a frozen encoder's features for the next time a sentence comes up."""

import copy
import hashlib
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load, save
from torch import Tensor

from ..data.episodes import Episode
from ..models.batches import EncodedBatch, encoder_words, make_batch
from ..models.encoders import weight_digest
from ..models.encoding import WordEncoder
from ..models.example import Example
from ..models.subwords import Words

_HALF_MAX = torch.finfo(torch.float16).max


class EpisodeEncoder:
    """Turns episodes into batches.

    A frozen encoder's features are kept in float16. Memory fills up to its cap and then admits no more: sentences are
    drawn at random, so evicting one for another would gain nothing.

    Args:
        cache_gb: The cap on memory. With 0 nothing is kept or rounded.
        cache_dir: Also keep features on disk, for later runs with the same encoder.
    """

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        *,
        precision: str = "fp32",
        cache_gb: float = 4.0,
        cache_dir: str | None = None,
    ) -> None:
        self.word_encoder = WordEncoder(model, tokenizer, precision=precision)
        self.is_cached = model.config.freeze_encoder and cache_gb > 0
        self._memory: dict[Words, Tensor] = {}
        self._free_bytes = cache_gb * 1e9
        self._disk = _DiskCache(Path(cache_dir), model, precision) if cache_dir and self.is_cached else None

    def while_weights_are_fixed(self) -> "EpisodeEncoder":
        """Return an encoder for one scoring, during which even a trained encoder's features can be kept."""
        if self.word_encoder.model.config.freeze_encoder:
            return self
        fixed = copy.copy(self)
        fixed.is_cached, fixed._memory = self._free_bytes > 0, {}
        return fixed

    @property
    def has_room(self) -> bool:
        return self.is_cached and self._free_bytes > 0

    def __call__(self, episodes: Sequence[Episode]) -> tuple[EncodedBatch, EncodedBatch]:
        support, query = self.tasks(episodes)
        return support.encode_with(query)

    def tasks(self, episodes: Sequence[Episode]) -> tuple["Tasks", "Tasks"]:
        """Return the support sets and the query sets, not yet encoded."""
        types = [episode.types for episode in episodes]
        supports, queries = [episode.support for episode in episodes], [episode.query for episode in episodes]
        return Tasks(supports, types, self), Tasks(queries, types, self)

    def features(self, sentences: Sequence[Words]) -> list[Tensor]:
        if not self.is_cached:
            return self.word_encoder(sentences)
        missing = [words for words in dict.fromkeys(sentences) if words not in self._memory]
        found = self._disk.read(missing) if self._disk else {}
        missing = [words for words in missing if words not in found]
        with torch.no_grad():
            encoded = self.word_encoder(missing, then=self._compact)
        # Copies, so that a kept sentence does not hold on to its whole batch.
        new = {words: features.clone() for words, features in zip(missing, encoded, strict=True)}
        if self._disk and new:
            self._disk.write(new)
        found |= new
        for words, features in found.items():
            if self.has_room:
                self._memory[words] = features
                self._free_bytes -= features.nbytes
        device = self.word_encoder.model.device
        return [(found[words] if words in found else self._memory[words]).to(device) for words in sentences]

    def _compact(self, features: Tensor, counts: list[int]) -> Tensor:
        is_frozen = self.word_encoder.model.config.freeze_encoder
        return features.clamp(-_HALF_MAX, _HALF_MAX).half().cpu() if is_frozen else features.cpu()


@dataclass(frozen=True)
class Tasks:
    """One set of sentences for each of several tasks, with each task's types in the order of their slots."""

    sentences: Sequence[Sequence[Example]]
    types: Sequence[Sequence[str]]
    encoder: EpisodeEncoder

    @property
    def words(self) -> list[Words]:
        return [encoder_words(sentence) for task in self.sentences for sentence in task]

    def encode(self) -> EncodedBatch:
        return make_batch(self.sentences, self.types, self.encoder.features(self.words))

    def encode_with(self, other: "Tasks") -> tuple[EncodedBatch, EncodedBatch]:
        """Return this batch and the other's, from one pass through the encoder."""
        features, count = self.encoder.features(self.words + other.words), sum(map(len, self.sentences))
        own = make_batch(self.sentences, self.types, features[:count])
        return own, make_batch(other.sentences, other.types, features[count:])

    def one_by_one(self) -> list["Tasks"]:
        return [Tasks([task], [types], self.encoder) for task, types in zip(self.sentences, self.types, strict=True)]

    def without_labels(self) -> "Tasks":
        bare = [[Example(sentence.text, sentence.words) for sentence in task] for task in self.sentences]
        return Tasks(bare, self.types, self.encoder)


class _DiskCache:
    def __init__(self, folder: Path, model: Any, precision: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        layers = "-".join(map(str, model.config.encoder_layers))
        self._connection = sqlite3.connect(
            folder / f"{weight_digest(model.encoder)[:16]}-{layers}-{precision}.sqlite", timeout=600
        )
        self._connection.execute("CREATE TABLE IF NOT EXISTS features (sentence BLOB PRIMARY KEY, data BLOB)")

    @staticmethod
    def _key(words: Words) -> bytes:
        return hashlib.sha256(ascii(words).encode()).digest()

    def read(self, sentences: Sequence[Words]) -> dict[Words, Tensor]:
        query = "SELECT data FROM features WHERE sentence = ?"
        rows = ((words, self._connection.execute(query, [self._key(words)]).fetchone()) for words in sentences)
        return {words: load(row[0])["features"] for words, row in rows if row}

    def write(self, features: dict[Words, Tensor]) -> None:
        rows = [(self._key(words), save({"features": tensor})) for words, tensor in features.items()]
        with self._connection:
            self._connection.executemany("INSERT OR IGNORE INTO features VALUES (?, ?)", rows)
