"""Encode episodes, and keep a frozen encoder's features for the next time a sentence comes up."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from diskcache import Index
from safetensors.torch import load, save
from torch import Tensor
from transformers import PreTrainedTokenizerBase

from ..data.episodes.sampler import Episode
from ..models.encoder_loading import weight_digest
from ..models.encoder_words import WordEncoder
from ..models.head_base import averaged_phrases
from ..models.head_batches import EncodedBatch, make_batch
from ..models.modeling_fewshot_ner import FewShotNerForTokenClassification
from ..models.text_example import Example
from ..models.text_words import Words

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
        model: FewShotNerForTokenClassification,
        tokenizer: PreTrainedTokenizerBase,
        *,
        precision: str = "fp32",
        cache_gb: float = 4.0,
        cache_dir: str | None = None,
    ) -> None:
        self.word_encoder = WordEncoder(model, tokenizer, precision=precision)
        self._has_fixed_features = model.has_fixed_features
        self.is_cached = self._has_fixed_features and cache_gb > 0
        self._memory: dict[Words, Tensor] = {}
        self._free_bytes = cache_gb * 1e9
        self._disk = None
        if cache_dir and self.is_cached:
            self._disk = Index(str(Path(cache_dir, _cache_name(model, precision))))

    def while_weights_are_fixed(self) -> "EpisodeEncoder":
        """Return an encoder for one scoring, during which even a trained encoder's features can be kept."""
        if self._has_fixed_features:
            return self
        fixed = copy.copy(self)
        fixed.is_cached = self._free_bytes > 0
        fixed._memory = {}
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
        found = self._read_from_disk(missing)
        missing = [words for words in missing if words not in found]
        with torch.no_grad():
            encoded = self.word_encoder(missing, then=self._compact)
        # Copies, so that a kept sentence does not hold on to its whole batch.
        new = {words: features.clone() for words, features in zip(missing, encoded, strict=True)}
        self._write_to_disk(new)
        found |= new
        for words, features in found.items():
            if self.has_room:
                self._memory[words] = features
                self._free_bytes -= features.nbytes
        device = self.word_encoder.model.device
        return [(found[words] if words in found else self._memory[words]).to(device) for words in sentences]

    def _compact(self, features: Tensor, counts: list[int]) -> Tensor:
        if self._has_fixed_features:
            return features.clamp(-_HALF_MAX, _HALF_MAX).half().cpu()
        return features.cpu()

    def _read_from_disk(self, sentences: Sequence[Words]) -> dict[Words, Tensor]:
        if self._disk is None:
            return {}
        return {words: load(self._disk[ascii(words)])["features"] for words in sentences if ascii(words) in self._disk}

    def _write_to_disk(self, features: dict[Words, Tensor]) -> None:
        if self._disk is not None:
            with self._disk.transact():
                self._disk.update({ascii(words): save({"features": tensor}) for words, tensor in features.items()})


@dataclass(frozen=True)
class Tasks:
    """One set of sentences for each of several tasks, with each task's types in the order of their slots."""

    sentences: Sequence[Sequence[Example]]
    types: Sequence[Sequence[str]]
    encoder: EpisodeEncoder

    @property
    def words(self) -> list[Words]:
        return [sentence.encoder_words for task in self.sentences for sentence in task]

    def encode(self) -> EncodedBatch:
        return make_batch(self.sentences, self.types, self.encoder.features(self.words))

    def encode_with(self, other: "Tasks") -> tuple[EncodedBatch, EncodedBatch]:
        """Return this batch and the other's, from one pass through the encoder."""
        features = self.encoder.features(self.words + other.words)
        count = sum(map(len, self.sentences))
        own = make_batch(self.sentences, self.types, features[:count])
        return own, make_batch(other.sentences, other.types, features[count:])

    def encode_type_names(self) -> list[Tensor]:
        """Return [phrases, layers, hidden] for each type of each task, as the model's head reads names."""
        model = self.encoder.word_encoder.model
        phrases = [model.head.type_phrases(name, "", model.config) for types in self.types for name in types]
        # The first sentence gives the features' shape even if no type has a name.
        words = [self.words[0], *(phrase.words for own in phrases for phrase in own)]
        features = {key: each.float() for key, each in zip(words, self.encoder.features(words), strict=True)}
        return [averaged_phrases(own, features) for own in phrases]

    def one_by_one(self) -> list["Tasks"]:
        return [Tasks([task], [types], self.encoder) for task, types in zip(self.sentences, self.types, strict=True)]

    def without_labels(self) -> "Tasks":
        bare = [[Example(sentence.text, sentence.words) for sentence in task] for task in self.sentences]
        return Tasks(bare, self.types, self.encoder)


def _cache_name(model: FewShotNerForTokenClassification, precision: str) -> str:
    digest = weight_digest(model.encoder.parameters())[:16]
    return "-".join(map(str, [digest, *model.config.encoder_layers, precision, model.config.format_version]))
