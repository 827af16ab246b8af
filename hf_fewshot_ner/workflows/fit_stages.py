"""The stages of `fit`. Each returns a candidate, or raises `Skipped` with its reason."""

import copy
import itertools
import logging
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator

from ..data.token_blocks import write_tokens
from ..evaluation.cross_validation import with_memory
from ..models.batches import encoder_words
from ..models.encoders import CheckpointError
from ..models.example import Example, entity_types
from ..models.pipeline_ner import NerPipeline
from ..models.precision import half_dtype
from ..rdaner.retyping import Retyper
from ..rdaner.weak_labels import guess_labels
from ..training.mlm import MlmArguments, MlmObjective, load_language_model, train_language_model
from ..training.supervised import FineTuning, fine_tune
from .fit_evidence import Candidate, Evidence, Expectation

logger = logging.getLogger(__name__)

# These and the settings below were measured on dev files. docs/results.md has the figures.
ADAPTED = Expectation(0.0, 0.0, (0.8, 0.0, 0.95))
RETYPED = Expectation(0.03, 0.025, (0.5, -0.4, 0.94))
SELF_TRAINED = Expectation(0.0, 0.015, RETYPED.calibration)
FINE_TUNED = Expectation(0.005, 0.015, (0.55, -0.6, 0.94))
AFTER_MLM = Expectation(0.0, 0.015, FINE_TUNED.calibration)

# Doubt about `O` is what costs recall. An entity's own probability is split among the types, so less is asked of it.
_WORD_THRESHOLD, _SPAN_THRESHOLD = 0.85, 0.3
_GOLD_SHARE, _STUDENT_STEPS = 0.15, 20
_MOST_POOL_WORDS, _LEAST_POOL_SENTENCES, _SENTENCES_PER_READ = 40_000, 20, 32
_FINE_TUNING = FineTuning(epochs=1, batch_size=8, learning_rate=4e-5, head_learning_rate=1e-4, token_dropout=0.1)
_GOLD_PASSES, _HELD_OUT_PASSES = 5, 3
_LEAST_JUDGING_MENTIONS = 80
_LEAST_MLM_WORDS = 50_000
# The time of training on a word, over that of tagging it.
_TRAINING_COST = 4.5


class Skipped(Exception):
    pass


class Stages:
    """Holds what the stages share: the encoded text, the weak labels, and the clock."""

    def __init__(self, base: Any, evidence: Evidence, deadline: float, seed: int) -> None:
        self.base, self.evidence, self.deadline, self.seed = base, evidence, deadline, seed
        self.remembering = with_memory(base)
        self.pool: list[Example] = []
        self._weak: list[Example] = []  # the first trial's, so that its held-out labels stay unseen
        self._seconds_per_word = 0.0

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def adapt(self) -> Candidate:
        sentences, started = self.evidence.sentences, time.monotonic()
        with torch.no_grad():
            self.remembering.word_encoder([encoder_words(sentence) for sentence in sentences])
        self._seconds_per_word = (time.monotonic() - started) / _words(sentences)
        return Candidate(self.remembering.adapt(sentences), ADAPTED)

    def try_adapted(self, adapted: Candidate) -> None:
        for trial in self.evidence.trials:
            if self.seconds_left < self._seconds_per_word * _words(trial.train + trial.held_out):
                logger.warning("There is no time to test the tagger on all the held-out labels.")
                return
            adapted.add_trial(adapted.tagger if self.evidence.has_dev else self.remembering.adapt(trial.train), trial)

    def bootstrap(self, teacher: Candidate) -> Candidate:
        """Let the adapted tagger label the pool, and adapt again on the examples and those labels."""
        if len(self.pool) < _LEAST_POOL_SENTENCES:
            raise Skipped("too little unlabelled text" if self.pool else "no unlabelled text")
        if self.base.model.config.head != "per_type":
            raise Skipped("it needs a per_type head")
        if self.seconds_left < 10 * self._seconds_per_word * _words(self.pool[:_LEAST_POOL_SENTENCES]):
            raise Skipped("no time")
        retyper = self._retyper(teacher.tagger)
        pool = self._read_pool(teacher.tagger, retyper)

        def taught_by(tagger: Any, gold: list[Example]) -> tuple[Any, list[Example]]:
            guesses = guess_labels(tagger, pool)
            weak = [guess.labelled("unlabelled", _WORD_THRESHOLD, _SPAN_THRESHOLD) for guess in guesses]
            weak = retyper(tagger, gold, weak) if retyper else weak
            repeats = max(2, round(_GOLD_SHARE * len(weak) / len(gold)))
            return self.remembering.adapt(gold * repeats + weak, steps=_STUDENT_STEPS), weak

        started = time.monotonic()
        student, weak = taught_by(teacher.tagger, self.evidence.sentences)
        candidate, seconds = Candidate(student, RETYPED if retyper else SELF_TRAINED), time.monotonic() - started
        for trial, tagger in zip(self.evidence.trials, teacher.trial_taggers, strict=False):
            if not self.evidence.has_dev:
                if self.seconds_left < 2 * seconds:
                    break
                student, weak = taught_by(tagger, trial.train)
            self._weak = self._weak or weak
            candidate.add_trial(student, trial)
        return candidate

    def fine_tune(self, best: Candidate) -> Candidate:
        """Train the encoder too, from the best head so far. One trial is all that there is time for."""
        self._require_judges(best)
        if best.expectation is ADAPTED:  # the weak labels did not help
            self._weak = []
        share = 0.3 if _words(self.pool) >= _LEAST_MLM_WORDS else 0.7
        return self._fine_tuned(best.trial_taggers[0], share, FINE_TUNED)

    def mlm_and_fine_tune(self, best: Candidate) -> Candidate:
        if _words(self.pool) < _LEAST_MLM_WORDS:
            raise Skipped(f"under {_LEAST_MLM_WORDS:,} words of text")
        self._require_judges(best)
        seconds = 0.45 * self.seconds_left
        words = int(seconds / (_TRAINING_COST * self._seconds_per_word))
        if words < _LEAST_MLM_WORDS:
            raise Skipped("no time")
        if (language_model := self._language_model()) is None:
            raise Skipped("the encoder has no masked-LM head")
        window = self.base.word_encoder.batcher.window_tokens
        arguments = MlmArguments(mlm_block_size=min(MlmArguments.mlm_block_size, window))
        with tempfile.TemporaryDirectory() as folder:
            texts = (sentence.text for sentence in _first_words(self.pool, words))
            corpus = write_tokens(texts, self.base.tokenizer, Path(folder, "tokens"), 10 * words)
            objective = MlmObjective(language_model, self.base.tokenizer, corpus, arguments, self.seed)
            objective.autocast(language_model.device.type, self._training_dtype())
            train_language_model(Accelerator(device_placement=False), objective, set(), max_seconds=seconds)
        model = copy.deepcopy(self.base.model)
        model.encoder.load_state_dict(language_model.base_model.state_dict(), strict=False)  # less the unread layers
        tagger = self._pipeline(model).adapt(self.evidence.trials[0].train)
        return self._fine_tuned(tagger, 0.65, AFTER_MLM)

    def learn_held_out(self, best: Candidate) -> Any:
        """Return a fine-tuned tagger that has also learned from the examples that judged it."""
        trial = self.evidence.trials[0]
        sentences = trial.train + trial.held_out * _HELD_OUT_PASSES + self._weak[: len(trial.train)]
        settings = replace(_FINE_TUNING, learning_rate=_FINE_TUNING.learning_rate / 2)
        return self._trained(best.tagger, sentences, settings, 0.7)

    def _require_judges(self, best: Candidate) -> None:
        trial = self.evidence.trials[0] if self.evidence.trials else None
        mentions = sum(len(example.entities) for example in trial.held_out) if trial else 0
        if not trial or mentions < _LEAST_JUDGING_MENTIONS:
            raise Skipped("too few labels to tell if it helps")
        if entity_types(trial.train) != entity_types(self.evidence.sentences):
            raise Skipped("a type has too few sentences to hold any out")
        if not best.trial_taggers:
            raise Skipped("no time")

    def _fine_tuned(self, tagger: Any, share: float, expectation: Expectation) -> Candidate:
        trial = self.evidence.trials[0]
        seconds = share * self.seconds_left - 2 * self._seconds_per_word * _words(trial.held_out)
        words = seconds / (_TRAINING_COST * self._seconds_per_word)
        if words < _words(trial.train):
            raise Skipped("no time")
        gold = trial.train * min(_GOLD_PASSES, int(words / _words(trial.train)))
        weak = _first_words(self._weak, words - _words(gold))
        tuned = self._trained(tagger, gold + weak, _FINE_TUNING, seconds / self.seconds_left)
        candidate = Candidate(tuned, expectation)
        candidate.add_trial(tuned, trial)
        return candidate

    def _trained(self, tagger: Any, sentences: list[Example], settings: FineTuning, share: float) -> Any:
        seconds, model = max(share * self.seconds_left, 1e-3), copy.deepcopy(tagger.model)
        model.config.freeze_encoder = False
        # Few of the word embeddings would get a gradient, but Adam would spend a tenth of the time on them all.
        model.requires_grad_(True).get_input_embeddings().requires_grad_(False)
        arguments = Accelerator(device_placement=False), model, tagger.tokenizer, sentences
        fine_tune(*arguments, replace(settings, seed=self.seed), max_seconds=seconds, dtype=self._training_dtype())
        return self._pipeline(model)

    def _pipeline(self, model: Any) -> NerPipeline:
        return NerPipeline(
            model, self.base.tokenizer, device=self.base.device, precision=self.base.word_encoder.precision
        )

    def _training_dtype(self) -> torch.dtype | None:
        """fp16 would need loss scaling, so it trains in float32."""
        dtype = half_dtype(
            self.base.word_encoder.precision, self.base.device.type, self.base.model.config.encoder_width
        )
        return dtype if dtype is torch.bfloat16 else None

    def _language_model(self) -> Any:
        """Return the masked LM that the encoder came from, if there is one."""
        config = self.base.model.config
        if not (config.freeze_encoder and config.encoder_name) or self.base.tokenizer.mask_token_id is None:
            return None
        try:
            model, new_weights = load_language_model(config.encoder_name)
        except CheckpointError as error:
            logger.warning("The encoder's language model is not used. %s", error)
            return None
        return None if new_weights else model.to(self.base.device)

    def _retyper(self, tagger: Any) -> Retyper | None:
        model = self._language_model() if len(tagger.entity_types) > 1 else None
        return None if model is None else Retyper(model, tagger, tagger.entity_types)

    def _read_pool(self, tagger: Any, retyper: Retyper | None) -> list[Example]:
        """Run the encoders, which is most of the work, over as much of the pool as time and memory allow."""
        wanted, stop = _first_words(self.pool, _MOST_POOL_WORDS), time.monotonic() + 0.4 * self.seconds_left
        if retyper:
            retyper.describe(tagger, self.evidence.sentences)
        done = 0
        while done < len(wanted) and (not done or time.monotonic() < stop):
            part = wanted[done : (done := done + max(_SENTENCES_PER_READ, done // 4))]
            weak = [
                guess.labelled("unlabelled", _WORD_THRESHOLD, _SPAN_THRESHOLD) for guess in guess_labels(tagger, part)
            ]
            if retyper and entity_types(weak):
                retyper.describe(tagger, weak)
        logger.info("Bootstrapping on %d of %d unlabelled sentences.", len(wanted[:done]), len(self.pool))
        return wanted[:done]


def _words(sentences: Sequence[Example]) -> int:
    return sum(len(sentence.words) for sentence in sentences)


def _first_words(sentences: Sequence[Example], most: float) -> list[Example]:
    totals = itertools.accumulate(len(sentence.words) for sentence in sentences)
    return [sentence for sentence, total in zip(sentences, totals, strict=True) if total <= most]
