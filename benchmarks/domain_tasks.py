"""The corpora that no starter has seen, with their types' plain names and their seeded draws of K shots."""

import functools
import json
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from hf_fewshot_ner import Example, read_examples
from hf_fewshot_ner.models.text_example import count_mentions, entity_types

CROSSNER = ("ai", "literature", "science")
HEADLINE = (*CROSSNER, "scierc", "bc5cdr", "mit_restaurant")
ENGLISH = (*HEADLINE, "matscholar", "ae110k")
MULTILINGUAL = ("germeval14", "cluener", "wikineural_es", "wikineural_pl")

_NAMES = yaml.safe_load(Path(__file__).with_name("type_names.yaml").read_text("utf-8"))
# The files that stand for train and test, where a corpus lacks one. Without a dev file, train's end is set aside.
_FILES = {"germeval14": {"train": "dev"}, "cluener": {"test": "dev"}}
_WITH_DEV_FILE = (*CROSSNER, "scierc", "bc5cdr", "matscholar")
_SET_ASIDE_SHARE = 0.15
_DEV_WORDS = 6000


@dataclass(frozen=True)
class Domain:
    data_dir: Path
    name: str

    @property
    def descriptions(self) -> dict[str, str]:
        """Each type of the training data, by its plain name, with its description or an empty string."""
        written = dict(self._names().values())
        return {name: written.get(name, "") for name in entity_types(self.split("train"))}

    def split(self, name: str) -> list[Example]:
        """`dev` is a seeded sample, so that settings are quick to compare."""
        if name == "test" or (name == "train" and self.name in _WITH_DEV_FILE):
            return self._read(name)
        if self.name in _WITH_DEV_FILE:
            return _sample(self._read("dev"))
        train = _shuffled(self._read("train"), 0)
        cut = round(_SET_ASIDE_SHARE * len(train))
        return train[cut:] if name == "train" else _sample(train[:cut])

    def shots(self, count: int, draw: int) -> list[Example]:
        """Return training sentences with `count` mentions of each type that has so many, and none to spare."""
        if self.name in CROSSNER:
            return crossner_draw(self.split("train"), f"{self.name} {count}shot {draw}")
        chosen = []
        totals: Counter[str] = Counter()
        for sentence in _shuffled(self.split("train"), draw):
            if any(totals[entity.type] < count for entity in sentence.entities):
                chosen.append(sentence)
                totals += count_mentions([sentence])
        for sentence in list(chosen):
            own = count_mentions([sentence])
            if all(totals[name] - mentions >= count for name, mentions in own.items()):
                chosen.remove(sentence)
                totals -= own
        return chosen

    def _names(self) -> dict[str, tuple[str, str]]:
        key = "crossner" if self.name in CROSSNER else self.name.removesuffix("_es").removesuffix("_pl")
        parts = {label: entry.partition(" | ") for label, entry in _NAMES.get(key, {}).items()}
        return {label: (name, description) for label, (name, _, description) in parts.items()}

    def _read(self, split: str) -> list[Example]:
        split = _FILES.get(self.name, {}).get(split, split)
        if self.name in CROSSNER:
            path = self.data_dir / "crossner" / self.name / f"{split}.txt"
        elif (self.data_dir / self.name).is_dir():
            path = self.data_dir / self.name / f"{split}.txt"
        else:
            path = self.data_dir / "domains" / "unseen" / self.name / f"{split}.jsonl.gz"
        return _read(path, tuple((label, name) for label, (name, _) in self._names().items()))


def crossner_draw(train: Sequence[Example], name: str) -> list[Example]:
    """CrossNER's draws are fixed, as places in its training files."""
    draws = json.loads(Path(__file__).with_name("crossner_draws.json").read_text("utf-8"))
    return [train[place] for place in draws[name]]


@functools.cache
def _read(path: Path, names: tuple[tuple[str, str], ...]) -> list[Example]:
    return read_examples(path, rename_types=dict(names), span_end="exclusive")


def _shuffled(examples: Sequence[Example], seed: int) -> list[Example]:
    return random.Random(seed).sample(examples, len(examples))


def _sample(examples: Sequence[Example]) -> list[Example]:
    return sample_words(examples, _DEV_WORDS)


def sample_words(examples: Sequence[Example], most: int) -> list[Example]:
    """Return a seeded random sample of about so many words, or all the examples if they have fewer."""
    sample, words = [], 0
    for example in _shuffled(examples, 0):
        if words < most:
            sample.append(example)
            words += len(example.words)
    return sample
