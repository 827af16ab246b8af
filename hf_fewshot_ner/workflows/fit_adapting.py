"""The first stage of `fit`, which always runs."""

import logging
import time

import torch

from .fit_evidence import Candidate, Expectation
from .fit_workbench import Workbench, count_words, first_words

logger = logging.getLogger(__name__)

ADAPTED = Expectation(0.0, 0.0, (0.8, 0.0, 0.95))
_TIMED_WORDS = 500


def adapt(bench: Workbench) -> Candidate:
    _time_the_encoder(bench)
    return Candidate(bench.adapt(bench.task.sentences), ADAPTED)


def run_trials(bench: Workbench, adapted: Candidate) -> None:
    for trial in bench.evidence.trials:
        if bench.seconds_left < bench.seconds_per_word * count_words(trial.train + trial.held_out):
            logger.warning("There is no time to test the tagger on all the held-out labels.")
            return
        adapted.add_trial(adapted.tagger if bench.evidence.has_dev else bench.adapt(trial.train), trial)


def _time_the_encoder(bench: Workbench) -> None:
    sentences = bench.task.sentences or first_words(bench.pool, _TIMED_WORDS)
    started = time.monotonic()
    with torch.no_grad():
        bench.base.word_encoder([sentence.encoder_words for sentence in sentences])
    bench.seconds_per_word = (time.monotonic() - started) / max(count_words(sentences), 1)
