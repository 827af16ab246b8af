"""The stages of `fit` that train the head and the adapter or, where there is none, the whole encoder."""

from dataclasses import replace

from ..models.pipeline_ner import NerPipeline
from ..models.text_example import Example, count_mentions, entity_types
from ..training.supervised import FineTuning
from .fit_adapting import ADAPTED
from .fit_evidence import Candidate, Expectation
from .fit_workbench import Skipped, Workbench, count_words, first_words
from .tuning import tuned_copy

# These were measured on dev files.
FINE_TUNED = Expectation(0.01, 0.015, (0.55, -0.6, 0.94))
_ENCODER_TUNING = FineTuning(epochs=1, batch_size=8, learning_rate=4e-5, head_learning_rate=1e-4, token_dropout=0.1)
_ADAPTER_TUNING = replace(_ENCODER_TUNING, learning_rate=1.5e-4)
_GOLD_PASSES = 5
_HELD_OUT_PASSES = 3
_LEAST_VALIDATION_MENTIONS = 80
_TIME_SHARE = 0.7
# The time of training on a word, over that of tagging it.
_TRAINING_COST = 4.5


def tune(bench: Workbench, best: Candidate) -> Candidate:
    """Train on from the best tagger so far. One trial is all that there is time for."""
    _require_validation(bench, best)
    if best.expectation is ADAPTED:  # the weak labels did not help
        bench.weak = []
    trial = bench.evidence.trials[0]
    seconds = _TIME_SHARE * bench.seconds_left - 2 * bench.seconds_per_word * count_words(trial.held_out)
    words = seconds / (_TRAINING_COST * bench.seconds_per_word)
    if words < count_words(trial.train):
        raise Skipped("no time")
    gold = trial.train * min(_GOLD_PASSES, int(words / count_words(trial.train)))
    weak = first_words(bench.weak, words - count_words(gold))
    tuned = bench.completed(_trained(bench, best.trial_taggers[0], gold + weak, seconds), trial.train)
    candidate = Candidate(tuned, FINE_TUNED)
    candidate.add_trial(tuned, trial)
    return candidate


def learn_held_out(bench: Workbench, best: Candidate) -> NerPipeline:
    """Return a fine-tuned tagger that has also learned from the examples that validated it."""
    trial = bench.evidence.trials[0]
    sentences = trial.train + trial.held_out * _HELD_OUT_PASSES + bench.weak[: len(trial.train)]
    tuned = _trained(bench, best.tagger, sentences, _TIME_SHARE * bench.seconds_left, rate_factor=0.5)
    return bench.completed(tuned, bench.task.sentences)


def _require_validation(bench: Workbench, best: Candidate) -> None:
    trials = bench.evidence.trials
    if not trials or count_mentions(trials[0].held_out).total() < _LEAST_VALIDATION_MENTIONS:
        raise Skipped("too few labels to tell if it helps")
    if entity_types(trials[0].train) != entity_types(bench.task.sentences):
        raise Skipped("a type has too few sentences to hold any out")
    if not best.trial_taggers:
        raise Skipped("no time")


def _trained(
    bench: Workbench, tagger: NerPipeline, sentences: list[Example], seconds: float, rate_factor: float = 1.0
) -> NerPipeline:
    settings = _ENCODER_TUNING if tagger.model.adapter is None else _ADAPTER_TUNING
    settings = replace(settings, learning_rate=rate_factor * settings.learning_rate, seed=bench.seed)
    return tuned_copy(tagger, sentences, settings, seconds)
