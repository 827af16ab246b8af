"""Episodes as a `datasets` builder."""

import dataclasses
import hashlib
import json
import os
from collections.abc import Iterator

import datasets

from ...models.forwarded import Forwarded
from ..report import InputError
from .sampler import EpisodeSampler
from .settings import EpisodeSettings
from .splits import SPLITS, load_splits

_ENTITY = {
    "entity_group": datasets.Value("string"),
    "word": datasets.Value("string"),
    "start": datasets.Value("int32"),
    "end": datasets.Value("int32"),
}
_SENTENCE = {
    "text": datasets.Value("string"),
    "entities": datasets.List(_ENTITY),
    "unlabelled": datasets.List(datasets.List(datasets.Value("int32"))),
    "labelled_types": datasets.List(datasets.Value("string")),
}


class EpisodeBuilder(datasets.GeneratorBasedBuilder):
    """Builds train, validation and test episodes. A request that the data cannot meet fails here, at once.

    Each row has `types`, `shots`, and `support` and `query` lists of records as `convert` prints them.

    Args:
        dataset: A `Dataset` or `DatasetDict`, instead of `train_file` or `dataset_name`.
        cache_dir: Where `download_and_prepare` keeps the episodes.
        settings: The recipe's flags for data and episodes, such as `train_file`, `ways` and `shots`. A single value
            is accepted for a list.

    Raises:
        InputError: If the data cannot be read, or has too few mentions for the episodes.
    """

    VERSION = datasets.Version("1.0.0")

    def __init__(
        self,
        dataset: datasets.Dataset | datasets.DatasetDict | None = None,
        *,
        cache_dir: str | None = None,
        **settings: Forwarded,
    ) -> None:
        for field in dataclasses.fields(EpisodeSettings):
            if "list[" in str(field.type) and (value := settings.get(field.name)) is not None:
                settings[field.name] = [value] if isinstance(value, str | int | os.PathLike) else list(value)
        self.settings = EpisodeSettings(**settings)
        self.splits = load_splits(self.settings, dataset)
        self.train_sampler = self._sampler("train", self.settings.train_shots or self.settings.shots)
        self._samplers = {
            split: {shots: self._sampler(split, [shots]) for shots in self.settings.shots if self.num_episodes(split)}
            for split in SPLITS[1:]
        }
        self.data_digest = _digest(
            [[types, [sentence.to_dict() for sentence in sentences]] for sentences, types in self.splits.values()]
        )
        # The cache is keyed by the config's name. Without the digest it would outlive an edit to a source file.
        super().__init__(
            cache_dir=cache_dir, config_name=f"episodes-{_digest([self.data_digest, vars(self.settings)])}"
        )

    def samplers(self, split: str) -> dict[int, EpisodeSampler]:
        """Return the validation or test split's sampler for each number of shots."""
        return self._samplers[split]

    def num_episodes(self, split: str) -> int:
        """Return how many episodes the split has, for each number of shots."""
        if (count := getattr(self.settings, f"num_{split}_episodes")) < 0:
            raise InputError(f"num_{split}_episodes cannot be negative.")
        return count

    def _sampler(self, split: str, shots: list[int]) -> EpisodeSampler:
        settings, is_train = self.settings, split == "train"
        held_out = {name for other in SPLITS[1:] for name in self.splits[other].types} - set(self.splits["train"].types)
        return EpisodeSampler(
            self.splits[split].sentences,
            types=self.splits[split].types,
            ways=(is_train and settings.train_ways) or settings.ways,
            shots=shots,
            query_shots=(is_train and settings.train_query_shots) or settings.query_shots,
            sampler=settings.sampler,
            other_entities=(is_train and settings.train_other_entities) or settings.other_entities,
            held_out_types=sorted(held_out) if is_train else (),
            seed=settings.data_seed,
            name=split,
        )

    def _info(self) -> datasets.DatasetInfo:
        features = {
            "types": datasets.List(datasets.Value("string")),
            "shots": datasets.Value("int32"),
            "support": datasets.List(_SENTENCE),
            "query": datasets.List(_SENTENCE),
        }
        return datasets.DatasetInfo(description="N-way K-shot NER episodes", features=datasets.Features(features))

    def _split_generators(self, dl_manager: datasets.DownloadManager) -> list[datasets.SplitGenerator]:
        return [
            datasets.SplitGenerator(name=split, gen_kwargs={"split": split})
            for split in SPLITS
            if self.num_episodes(split)
        ]

    def _generate_examples(self, split: str) -> Iterator[tuple[str, dict[str, object]]]:
        samplers = [self.train_sampler] if split == "train" else self.samplers(split).values()
        for number, sampler in enumerate(samplers):
            for index in range(self.num_episodes(split)):
                episode = sampler[index]
                sets = {
                    name: [
                        {"unlabelled": [], "labelled_types": None} | example.to_dict()
                        for example in getattr(episode, name)
                    ]
                    for name in ("support", "query")
                }
                yield f"{number}-{index}", {"types": list(episode.types), "shots": episode.shots, **sets}


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()[:16]
