"""The stage of `fit` in which the tagger labels the raw text, and the context is fitted again with those labels."""

import logging
import time
from dataclasses import dataclass, replace

from ..models.pipeline_ner import NerPipeline
from ..models.text_example import Example, entity_types
from ..models.text_rules import Rules, find_matches, sure_matches
from ..self_training.retyping import Retyper
from ..self_training.rounds import Round, self_train
from ..self_training.weak_labels import guess_labels
from .fit_evidence import Candidate, Expectation
from .fit_workbench import Skipped, Workbench, count_words, first_words

logger = logging.getLogger(__name__)

# These were measured on dev files.
RETYPED = Expectation(0.015, 0.02, (0.5, -0.4, 0.94))
SELF_TRAINED = Expectation(0.005, 0.01, RETYPED.calibration)
RULE_TAUGHT = Expectation(0.03, 0.025, RETYPED.calibration)
# With a higher one, the many doubtful words drift into entities.
_THRESHOLD = 0.4
# Before retyping, an entity's probability is split among the types, so less is asked of it than of `O`.
_THRESHOLDS_BEFORE_RETYPING = (0.85, 0.3)
_GOLD_SHARE = 0.15
_STUDENT_STEPS = 20

_MOST_POOL_WORDS = 40_000
_LEAST_POOL_SENTENCES = 20
_SENTENCES_PER_READ = 32
_READING_SHARE = 0.4


@dataclass
class _ContextLearner:
    bench: Workbench
    gold: list[Example]
    pool: list[Example]
    retyper: Retyper | None

    def label(self, teacher: NerPipeline, number: int, threshold: float) -> list[Example]:
        if not self.retyper:
            return _weak_labels(teacher, self.pool, threshold, threshold)
        weak = _weak_labels(teacher, self.pool, *_THRESHOLDS_BEFORE_RETYPING)
        pairs = zip(weak, self.retyper(teacher, self.gold, weak), strict=True)
        return [_retyped_but_for_matches(*pair, teacher.model.config.rules or {}) for pair in pairs]

    def learn(self, weak: list[Example], number: int, threshold: float) -> NerPipeline:
        repeats = max(2, round(_GOLD_SHARE * len(weak) / max(len(self.gold), 1)))
        student = self.bench.adapt([each.outermost() for each in self.gold] * repeats + weak, steps=_STUDENT_STEPS)
        return self.bench.completed(student, self.gold)

    def score(self, tagger: NerPipeline) -> None:
        """`fit` validates the stage as a whole."""


def bootstrap(bench: Workbench, teacher: Candidate) -> Candidate:
    _require_pool(bench)
    retyper = _retyper(bench, teacher.tagger)
    pool = _read_pool(bench, teacher.tagger, retyper)

    def taught_by(tagger: NerPipeline, gold: list[Example]) -> Round[NerPipeline]:
        learner = _ContextLearner(bench, gold, pool, retyper)
        return self_train(learner, tagger, thresholds=[_THRESHOLD], max_rounds=1).best

    started = time.monotonic()
    student = taught_by(teacher.tagger, bench.task.training_sentences())
    seconds = time.monotonic() - started
    if not student.number:
        raise Skipped("no entity was found in the text")
    expectation = RETYPED if retyper else SELF_TRAINED
    candidate = Candidate(student.tagger, RULE_TAUGHT if _teaches(teacher.tagger.model.config.rules) else expectation)
    for trial, tagger in zip(bench.evidence.trials, teacher.trial_taggers, strict=False):
        if not bench.evidence.has_dev:
            if bench.seconds_left < 2 * seconds:
                break
            student = taught_by(tagger, trial.train)
        bench.weak = bench.weak or student.weak
        candidate.add_trial(student.tagger, trial)
    return candidate


def _teaches(rules: Rules | None) -> bool:
    return any(not rule["only"] for rule in (rules or {}).values())


def _retyped_but_for_matches(weak: Example, retyped: Example, rules: Rules) -> Example:
    """A rule's match keeps its type, and no other entity gets a type that is for matches only."""
    matches = {match[:3] for match in sure_matches(find_matches(rules, weak.text, weak.words))}
    entities = []
    for old, new in zip(weak.entities, retyped.entities, strict=True):
        is_reserved = new.type in rules and rules[new.type]["only"]
        entities.append(old if old in matches or is_reserved else new)
    return replace(weak, entities=tuple(entities))


def _require_pool(bench: Workbench) -> None:
    if not bench.pool:
        raise Skipped("no unlabelled text")
    if len(bench.pool) < _LEAST_POOL_SENTENCES:
        raise Skipped("too little unlabelled text")
    if not bench.base.model.head.scales_to_many_examples:
        raise Skipped("this head cannot learn from so many sentences")
    if bench.seconds_left < 10 * bench.seconds_per_word * count_words(bench.pool[:_LEAST_POOL_SENTENCES]):
        raise Skipped("no time")


def _weak_labels(tagger: NerPipeline, sentences: list[Example], for_words: float, for_spans: float) -> list[Example]:
    return [guess.labelled("unlabelled", for_words, for_spans) for guess in guess_labels(tagger, sentences)]


def _retyper(bench: Workbench, tagger: NerPipeline) -> Retyper | None:
    # A starter has learned what the language model knows, and types its entities better alone.
    if tagger.model.head.reads_names or len(tagger.entity_types) < 2:
        return None
    if not (loaded := bench.language_model()):
        return None
    return Retyper(loaded.model, tagger, tagger.entity_types)


def _read_pool(bench: Workbench, tagger: NerPipeline, retyper: Retyper | None) -> list[Example]:
    """Run the encoders, which is most of the work, over as much of the pool as time and memory allow."""
    wanted = first_words(bench.pool, _MOST_POOL_WORDS)
    stop = time.monotonic() + _READING_SHARE * bench.seconds_left
    if retyper and entity_types(bench.task.sentences):
        retyper.describe(tagger, bench.task.sentences)
    read: list[Example] = []
    while len(read) < len(wanted) and (not read or time.monotonic() < stop):
        part = wanted[len(read) :][: max(_SENTENCES_PER_READ, len(read) // 4)]
        weak = _weak_labels(tagger, part, *_THRESHOLDS_BEFORE_RETYPING)
        if retyper and entity_types(weak):
            retyper.describe(tagger, weak)
        read += part
    logger.info("Bootstrapping on %d of %d unlabelled sentences.", len(read), len(bench.pool))
    return read
