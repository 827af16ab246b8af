"""The labelled files that `adapt` and its peer learn from, and the files that they are scored on."""

import functools
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from common import Cell
from domain_tasks import CROSSNER, crossner_draw

from hf_fewshot_ner import Example, read_examples
from hf_fewshot_ner.evaluation.counts import Comparison, bootstrap_interval, counts_table, f1

SIZES = dict.fromkeys(CROSSNER, ("1shot", "5shot", "train")) | dict.fromkeys(("scierc", "bc5cdr"), ("20", "100"))
_DRAWS = 3
_read = functools.cache(read_examples)


@dataclass(frozen=True)
class Task:
    data_dir: Path
    corpus: str
    size: str
    draw: int

    @property
    def name(self) -> str:
        return f"{self.corpus}/{self.size}/{self.draw}"

    def split(self, name: str) -> list[Example]:
        return _read(self.data_dir / ("crossner" if self.corpus in CROSSNER else "") / self.corpus / f"{name}.txt")

    def labelled(self) -> list[Example]:
        if self.size.isdecimal():
            return random.Random(self.draw).sample(self.split("train"), int(self.size))
        if self.size == "train":
            return self.split("train")
        return crossner_draw(self.split("train"), f"{self.corpus} {self.size} {self.draw}")


def bare(examples: Sequence[Example]) -> list[str]:
    return [example.text for example in examples]


def all_tasks(data_dir: Path, corpora: Sequence[str]) -> list[Task]:
    return [
        Task(data_dir, corpus, size, draw)
        for corpus in corpora
        for size in SIZES[corpus]
        for draw in range(1 if size == "train" else _DRAWS)
    ]


def score(predicted: Sequence[Sequence[tuple[int, int, str]]], gold: Sequence[Example]) -> Cell:
    """Return exact-span micro F1 over character spans, with its 95% interval."""
    counts = counts_table(map(Comparison, predicted, (example.entities for example in gold)))
    return {"f1": float(f1(counts.sum(0))), "f1_interval": bootstrap_interval(counts)}
