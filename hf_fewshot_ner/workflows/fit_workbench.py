"""What the stages of `fit` share: the task, the raw text, the weak labels and the clock."""

import itertools
import logging
import time
from collections.abc import Sequence
from dataclasses import replace

from ..models.checkpoint_files import CheckpointError
from ..models.encoder_loading import encoder_hub_options
from ..models.pipeline_adaptation import adapt_inner_level, record_task
from ..models.pipeline_ner import NerPipeline
from ..models.text_example import Example
from ..models.text_task import Task
from ..training.mlm import LanguageModel, load_language_model
from .fit_evidence import Evidence

logger = logging.getLogger(__name__)


class Skipped(Exception):
    """A stage does not run, for the reason given."""


class Workbench:
    """Each stage takes this and the best candidate so far, and returns another or raises `Skipped`.

    Attributes:
        base: What is adapted. It remembers the features of every sentence.
        weak: The pool as the first trial labelled it, so that its held-out labels stay unseen.
        seconds_per_word: How long encoding takes, from which the stages estimate their own time.
    """

    def __init__(self, base: NerPipeline, task: Task, evidence: Evidence, deadline: float, seed: int) -> None:
        self.base = base.derive(remembers=True)
        self.task = task
        self.evidence = evidence
        self.deadline = deadline
        self.seed = seed
        self.pool: list[Example] = []
        self.weak: list[Example] = []
        self.seconds_per_word = 0.0

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def adapt(
        self, sentences: Sequence[Example], base: NerPipeline | None = None, steps: int | None = None
    ) -> NerPipeline:
        """Adapt to these sentences, for as many of the task's types as they and the names allow."""
        base = base or self.base
        return base.adapt(
            sentences, types=self.task.types_for(sentences, reads_names=base.model.head.reads_names), steps=steps
        )

    def completed(self, tagger: NerPipeline, gold: Sequence[Example]) -> NerPipeline:
        """Give a tagger what only gold labels may teach: how far its rules hold, its borders and its inner level."""
        definitions = {name: self.task.definitions[name] for name in tagger.entity_types}
        task = replace(self.task, sentences=list(gold), definitions=definitions)
        model = adapt_inner_level(tagger.model.derive(), tagger.word_encoder, task)
        record_task(model, task)
        return tagger.derive(model)

    def language_model(self) -> LanguageModel | None:
        """Load the masked LM that the encoder came from, if there is one."""
        config = self.base.model.config
        if not (config.can_be_thin and config.encoder_name) or self.base.tokenizer.mask_token_id is None:
            return None
        try:
            loaded = load_language_model(config.encoder_name, encoder_hub_options(config, self.base.hub_options))
        except CheckpointError as error:
            logger.warning("The encoder's language model is not used. %s", error)
            return None
        if loaded.new_weights:
            return None
        loaded.model.to(self.base.device)
        return loaded


def count_words(sentences: Sequence[Example]) -> int:
    return sum(len(sentence.words) for sentence in sentences)


def first_words(sentences: Sequence[Example], most: float) -> list[Example]:
    """Return the first sentences, up to this many words."""
    totals = itertools.accumulate(len(sentence.words) for sentence in sentences)
    return [sentence for sentence, total in zip(sentences, totals, strict=True) if total <= most]
