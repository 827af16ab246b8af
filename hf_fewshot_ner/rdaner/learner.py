"""RDANER's rounds: each trains a new tagger from the language model, and keeps its work in a folder."""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

from accelerate import Accelerator
from accelerate.utils import set_seed

from ..evaluation.counts import bootstrap_interval, counts_table
from ..evaluation.metric import report_scores
from ..evaluation.scoring import compare
from ..models.checkpoint_assembly import Checkpoint, checkpoint_location, with_new_head
from ..models.checkpoint_saving import save
from ..models.pipeline_adaptation import record_task
from ..models.pipeline_ner import NerPipeline
from ..models.text_example import Example, entity_types
from ..models.text_task import Task
from ..self_training.weak_labels import Guess, guess_labels
from ..training.processes import map_in_shards, on_main_process
from ..training.supervised import FineTuning, fine_tune
from .arguments import RdanerArguments
from .cache import cached, checkpoint_digest, digest
from .inputs import Inputs
from .label_files import read_weak_labels, write_weak_labels

logger = logging.getLogger(__name__)

STEPS_FOLDER = "stages"
WEAK_LABELS_FOLDER = "weak_labels"
_SHARED_SETTINGS = ("batch_size", "learning_rate", "head_learning_rate", "token_dropout", "seed")


class SplitScores(TypedDict):
    precision: float
    recall: float
    f1: float
    f1_interval: list[float]


class RdanerLearner:
    """A tagger is known by the name of its folder, and is loaded only when something must be made from it.

    Attributes:
        encoder: What every round starts from.
        seconds: How long each tagger took to train.
    """

    def __init__(self, accelerator: Accelerator, inputs: Inputs, run: RdanerArguments, encoder: str) -> None:
        self.accelerator = accelerator
        self.inputs = inputs
        self.run = run
        self.encoder = encoder
        self.seconds: dict[str, int] = {}
        self._guesses: dict[str, list[Guess]] = {}

    def label(self, teacher: str, number: int, threshold: float) -> list[Example]:
        """Return the pool as the teacher labels it, with any corrections that were made to its file."""
        name = self._name(number, threshold)
        path = Path(self.run.output_dir, WEAK_LABELS_FOLDER, f"{name}.jsonl")

        def work() -> dict[str, object]:
            if teacher not in self._guesses:
                logger.info("Labelling %d sentences with %s.", len(self.inputs.pool), teacher)
                self._guesses = {teacher: guess_labels(self.load(teacher), self.inputs.pool)}
            labelled = [guess.labelled(self.run.weak_label_rule, threshold) for guess in self._guesses[teacher]]
            on_main_process(lambda: write_weak_labels(path, labelled))
            return {}

        inputs = {"teacher": checkpoint_digest(str(self.folder(teacher))), "pool": _examples_digest(self.inputs.pool)}
        cached(self.folder(f"{name}_labels"), inputs, work, is_quiet=True, is_intact=path.is_file)
        return read_weak_labels(path, entity_types(self.inputs.seed))

    def learn(self, weak: list[Example], number: int, threshold: float) -> str:
        return self.train(self._name(number, threshold), self.encoder, weak)

    def score(self, tagger: str) -> float | None:
        if not self.inputs.dev:
            return None
        f1 = self.scores(tagger, "dev")["f1"]
        logger.info("%s: dev F1 %.1f.", tagger, 100 * f1)
        return f1

    def folder(self, name: str) -> Path:
        return Path(self.run.output_dir, STEPS_FOLDER, name)

    def load(self, name: str) -> NerPipeline:
        precision = self.accelerator.mixed_precision.replace("no", "fp32")
        return NerPipeline.from_pretrained(self.folder(name), device=self.accelerator.device, precision=precision)

    def train(self, name: str, encoder: str, weak: Sequence[Example] = ()) -> str:
        """Train a tagger from the encoder, on the seed and any weak labels. Return its name."""
        run, seed, folder = self.run, self.inputs.seed, self.folder(name)
        sentences = [*seed * run.seed_repeats, *weak] if weak else seed
        epochs = run.round_epochs if weak else run.seed_epochs
        settings = FineTuning(epochs=epochs, **{key: getattr(run, key) for key in _SHARED_SETTINGS})

        def work() -> dict[str, object]:
            logger.info("Training %s on %d labelled and %d weakly labelled sentences.", name, len(seed), len(weak))
            set_seed(run.seed)
            model, tokenizer = self._new_model(encoder)
            model.to(self.accelerator.device)
            fine_tune(self.accelerator, model, tokenizer, sentences, settings, output_dir=folder)
            on_main_process(lambda: save(model, folder, tokenizer=tokenizer, overwrite=True))
            return {}

        inputs = dataclasses.asdict(settings) | {
            "model": checkpoint_digest(checkpoint_location(encoder)),
            "labels": _examples_digest(sentences),
            "head_dropout": run.head_dropout,
            "mixed_precision": self.accelerator.mixed_precision,
        }
        if run.model_revision:
            inputs["model_revision"] = run.model_revision
        _, self.seconds[name] = cached(folder, inputs, work, is_intact=(folder / "model.safetensors").is_file)
        return name

    def scores(self, name: str, split: str) -> SplitScores:
        examples = getattr(self.inputs, split)

        def work() -> SplitScores:
            comparisons = compare(examples, map_in_shards(self.load(name), [each.text for each in examples]))
            scores = report_scores(comparisons)
            interval = bootstrap_interval(counts_table(comparisons))
            return SplitScores(
                precision=scores["precision"], recall=scores["recall"], f1=scores["f1"], f1_interval=interval
            )

        # Inside the tagger's folder, the scores go when the tagger is made again.
        scores, _ = cached(self.folder(name) / split, {split: _examples_digest(examples)}, work, is_quiet=True)
        return scores

    def _name(self, number: int, threshold: float) -> str:
        return f"round_{number}_{self.run.weak_label_rule}_{threshold:g}"

    def _new_model(self, encoder: str) -> Checkpoint:
        """Put a new linear head on the last layer of a Hub encoder, or of another checkpoint's encoder."""
        task = Task.from_input(self.inputs.seed)
        options = self.run.hub_options()
        settings = {"head": "linear", "head_dropout": self.run.head_dropout, "freeze_encoder": False}
        checkpoint = with_new_head(encoder, [-1], options, types=task.types, **settings)
        record_task(checkpoint.model, task)
        return checkpoint


def _examples_digest(examples: Sequence[Example]) -> str:
    return digest([example.to_dict() for example in examples])
