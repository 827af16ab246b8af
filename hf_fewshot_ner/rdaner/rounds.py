"""The stages that a round is made of: weak labels, a tagger, and its scores."""

import dataclasses
import hashlib
import json
import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from accelerate import Accelerator
from accelerate.utils import set_seed

from ..data.reading import read_examples
from ..data.report import InputError, quote_all
from ..data.writing import to_jsonl
from ..evaluation.scoring import score_predictions
from ..models.assembly import with_new_head
from ..models.atomic import atomic_file
from ..models.checkpoints import save
from ..models.example import Example, as_example, entity_types
from ..models.pipeline_ner import NerPipeline
from ..models.sentences import labelled_sentences, sentence_digest
from ..training.processes import map_in_shards, on_main_process
from ..training.supervised import FineTuning, fine_tune
from .arguments import RdanerArguments
from .inputs import Inputs
from .stages import checkpoint_digest, digest, run_stage
from .weak_labels import Guess, guess_labels

logger = logging.getLogger(__name__)

STAGES_FOLDER, WEAK_LABELS_FOLDER = "stages", "weak_labels"
_SCORES = ("precision", "recall", "f1", "f1_interval")


class Rounds:
    """A tagger is named by its stage, and is loaded only when something must be made from it."""

    def __init__(self, accelerator: Accelerator, inputs: Inputs, run: RdanerArguments) -> None:
        self.accelerator, self.inputs, self.run = accelerator, inputs, run
        self.types = entity_types(inputs.seed)
        self._guesses: dict[str, list[Guess]] = {}

    def folder(self, name: str) -> Path:
        return Path(self.run.output_dir, STAGES_FOLDER, name)

    def load(self, name: str) -> NerPipeline:
        precision = {"no": "fp32"}.get(self.accelerator.mixed_precision, self.accelerator.mixed_precision)
        return NerPipeline.from_pretrained(self.folder(name), device=self.accelerator.device, precision=precision)

    def train(self, name: str, encoder: str, weak: Sequence[Example] = ()) -> dict[str, Any]:
        """Train a tagger from the encoder, on the seed and any weak labels."""
        run, seed = self.run, self.inputs.seed
        sentences = [*seed * run.seed_repeats, *weak] if weak else seed
        shared = ("batch_size", "learning_rate", "head_learning_rate", "token_dropout", "seed")
        settings = FineTuning(
            epochs=run.round_epochs if weak else run.seed_epochs, **{key: getattr(run, key) for key in shared}
        )

        def work() -> dict[str, Any]:
            logger.info("Training %s on %d labelled and %d weakly labelled sentences.", name, len(seed), len(weak))
            set_seed(run.seed)
            model, tokenizer = new_tagger(encoder, seed, run.head_dropout)
            model.to(self.accelerator.device)
            fine_tune(self.accelerator, model, tokenizer, sentences, settings, output_dir=self.folder(name))
            on_main_process(lambda: save(model, self.folder(name), tokenizer=tokenizer, overwrite=True))
            return {}

        inputs = {"model": checkpoint_digest(encoder), "labels": _examples_digest(sentences)}
        others = {"head_dropout": run.head_dropout, "mixed_precision": self.accelerator.mixed_precision}
        return run_stage(
            self.folder(name),
            inputs | dataclasses.asdict(settings) | others,
            work,
            is_intact=(self.folder(name) / "model.safetensors").is_file,
        )

    def score(self, name: str, split: str) -> dict[str, Any]:
        examples = getattr(self.inputs, split)

        def work() -> dict[str, Any]:
            scores = score_predictions(examples, map_in_shards(self.load(name), [each.text for each in examples]))
            return {key: scores[key] for key in _SCORES}

        # Inside the tagger's folder, the scores go when the tagger is made again.
        scores = run_stage(self.folder(name) / split, {split: _examples_digest(examples)}, work, is_quiet=True)
        return {key: scores[key] for key in _SCORES}

    def weak_labels(self, name: str, teacher: str, threshold: float) -> list[Example]:
        """Return the pool as the teacher labels it, with any corrections that were made to its file."""
        path = Path(self.run.output_dir, WEAK_LABELS_FOLDER, f"{name}.jsonl")

        def work() -> dict[str, Any]:
            if teacher not in self._guesses:
                logger.info("Labelling %d sentences with %s.", len(self.inputs.pool), teacher)
                self._guesses = {teacher: guess_labels(self.load(teacher), self.inputs.pool)}
            labelled = [guess.labelled(self.run.weak_label_rule, threshold) for guess in self._guesses[teacher]]
            on_main_process(lambda: _write_labels(path, labelled))
            return {}

        inputs = {"teacher": checkpoint_digest(str(self.folder(teacher))), "pool": _examples_digest(self.inputs.pool)}
        run_stage(self.folder(f"{name}_labels"), inputs, work, is_quiet=True, is_intact=path.is_file)
        if not _is_edited(path):
            return [as_example(json.loads(line)) for line in path.read_bytes().splitlines()]
        logger.info("%s has been corrected, and is used as it stands.", path)
        corrected = labelled_sentences(read_examples(path))
        if unknown := sorted(set(entity_types(corrected)) - set(self.types)):
            raise InputError(f"{path}: the seed has no type {quote_all(unknown)}. Add examples of it to train_file.")
        return corrected


def new_tagger(name: str, seed: Sequence[Example], head_dropout: float) -> tuple[Any, Any]:
    """Put a new linear head on the last layer of a Hub encoder, or of another tagger's encoder."""
    mentions = Counter(entity.type for sentence in seed for entity in sentence.entities)
    return with_new_head(
        name,
        [-1],
        {},
        types=entity_types(seed),
        head="linear",
        head_dropout=head_dropout,
        freeze_encoder=False,
        sentence_digests=sorted({sentence_digest(sentence.text) for sentence in seed}),
        card={"adaptation": {"sentences": len(seed), "mentions": dict(mentions)}},
    )


def _examples_digest(examples: Sequence[Example]) -> str:
    return digest([example.to_dict() for example in examples])


def _file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def _digest_file(path: Path) -> Path:
    return path.with_name(f".{path.name}.digest")


def _is_edited(path: Path) -> bool:
    return not _digest_file(path).is_file() or _digest_file(path).read_text() != _file_digest(path)


def _write_labels(path: Path, examples: Sequence[Example]) -> None:
    if path.is_file() and _is_edited(path):
        kept = path.rename(path.with_stem(f"{path.stem}_corrected_{_file_digest(path)[:8]}"))
        logger.warning("The teacher or the pool has changed. Your corrections are kept in %s, and are not used.", kept)
    with atomic_file(path) as file:
        file.writelines(to_jsonl(examples))
    _digest_file(path).write_text(_file_digest(path))
