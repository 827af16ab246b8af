"""`fit`: adapt, then keep whichever later stages help, within a time budget."""

import logging
import os
import random
import time
from collections.abc import Callable, Iterable

from ..backends.loading import load_any
from ..data.pool import Texts, as_texts, pool_sentences, sentence_keys
from ..data.report import quote_all
from ..evaluation.cross_validation import report_evidence
from ..models.checkpoint_assembly import with_untrained_head
from ..models.checkpoint_facts import StageRecord
from ..models.forwarded import Forwarded
from ..models.pipeline_adaptation import record_task
from ..models.pipeline_ner import NerPipeline
from ..models.text_example import Example, ExampleLike, as_examples, entity_types
from ..models.text_sentences import labelled_sentences, text_key
from ..models.text_task import Task
from ..models.text_types import Types
from . import fit_adapting, fit_bootstrapping, fit_tuning
from .choosing import AUTO, choose_starter
from .fit_evidence import Candidate, Evidence
from .fit_report import stage_line, training_facts
from .fit_workbench import Skipped, Workbench

logger = logging.getLogger(__name__)

# Both keep reading and scoring to a small share of the budget.
_POOL_SENTENCES_PER_MINUTE = 2500
_DEV_SENTENCES_PER_MINUTE = 100
_USUAL_THRESHOLD = 0.9


def fit(
    examples: Iterable[ExampleLike] = (),
    *,
    types: Types | None = None,
    unlabeled: Texts = (),
    dev: Iterable[ExampleLike] | None = None,
    minutes: float = 20,
    model: NerPipeline | str | os.PathLike[str] | None = None,
    seed: int = 0,
    output_dir: str | os.PathLike[str] | None = None,
    **save_options: Forwarded,
) -> NerPipeline:
    """Make the best tagger that the labels, the raw text and the time allow.

    Args:
        examples: As `adapt` takes them. With `types` there may be none.
        types: As `adapt` takes them.
        unlabeled: Texts, or the path of a file or folder of them.
        dev: Examples that validate the stages. Default: cross-validation.
        minutes: The most time to take. Adapting always runs.
        model: A `NerPipeline` or a checkpoint's name, which is left unchanged, or "auto". Default: the starter.
        seed: For the order of the text, and for dropout.
        output_dir: Always holds the best tagger so far. Without it, an interruption returns that tagger.
        save_options: For `save_pretrained`, such as `thin` and `overwrite`.

    Returns:
        The tagger. Its stages are in `model.config.card["training"]`.

    Raises:
        ValueError: If there is no type, or the model cannot be trained or saved as asked.
        InputError: If the unlabelled text cannot be read. Nothing is saved then.
    """
    if not minutes > 0:
        raise ValueError(f"minutes must be above 0, not {minutes}.")
    if save_options and output_dir is None:
        raise TypeError(f"fit has no option {min(save_options)!r} without output_dir.")
    deadline = time.monotonic() + 60 * minutes
    task = Task.from_input(examples, types)
    all_dev = [] if dev is None else as_examples(dev, "fit")
    evidence = Evidence(
        task.training_sentences(), None if dev is None else _dev_sentences(all_dev, task, minutes, seed)
    )
    pool_limit = max(1000, round(_POOL_SENTENCES_PER_MINUTE * minutes))
    pool = pool_sentences(as_texts(unlabeled), {"the examples": task.sentences, "dev": all_dev}, pool_limit)
    random.Random(seed).shuffle(pool)

    if model == AUTO:
        model = choose_starter(task, NerPipeline.from_pretrained, [sentence.text for sentence in pool[:200]])
    base = _adaptable(model)
    if save_options.get("thin") and base.model.adapter is None:
        raise ValueError("This model has no adapter, so fit may train its whole encoder. Save the tagger whole.")
    base.word_encoder.warn_of_unknown_text([sentence.encoder_words for sentence in task.sentences or pool])
    bench = Workbench(base, task, evidence, deadline, seed)
    bench.pool = pool
    run = _Run(bench, output_dir, save_options)
    try:
        run.adapt()
        run.attempt("bootstrapping", fit_bootstrapping.bootstrap)
        run.attempt("fine-tuning", fit_tuning.tune)
        run.finish()
    except KeyboardInterrupt:
        if run.result is None:
            raise
        logger.warning("Interrupted. The best tagger so far is %s.", f"in {output_dir}" if output_dir else "returned")
        if output_dir:
            raise
    assert run.result is not None
    return run.result


class _Run:
    """The best candidate so far, and the record of every stage."""

    best: Candidate

    def __init__(
        self, bench: Workbench, output_dir: str | os.PathLike[str] | None, save_options: dict[str, Forwarded]
    ) -> None:
        self.bench = bench
        self.evidence = bench.evidence
        self.output_dir = output_dir
        self.save_options = save_options
        self.records: list[StageRecord] = []
        self.result: NerPipeline | None = None

    def adapt(self) -> None:
        started = time.monotonic()
        self.best = fit_adapting.adapt(self.bench)
        report_evidence(self.bench.task, self.best.tagger)
        self._publish()
        fit_adapting.run_trials(self.bench, self.best)
        self._record("adapt", started, self.evidence.estimate(self.best) | {"kept": True})
        self._publish()

    def attempt(self, name: str, stage: Callable[[Workbench, Candidate], Candidate]) -> None:
        started = time.monotonic()
        try:
            candidate = stage(self.bench, self.best)
        except (Skipped, FloatingPointError) as reason:
            self._record(name, started, {"kept": False, "skipped": str(reason)})
            return
        verdict = self.evidence.verdict(candidate, self.best)
        self._record(name, started, self.evidence.estimate(candidate) | verdict)
        if verdict["kept"]:
            self.best = candidate
            self._publish()

    def finish(self) -> None:
        if not self.evidence.has_dev and self.best.tagger in self.best.trial_taggers:
            started = time.monotonic()
            self.best.tagger = fit_tuning.learn_held_out(self.bench, self.best)
            self._record("learning the held-out examples", started, {"kept": True})
        self._publish()
        if (ceiling := self.evidence.calibration(self.best)[-1]) < _USUAL_THRESHOLD:
            logger.warning("Even its surest entities are often wrong, so no score will be above %.2f.", ceiling)

    def _record(self, name: str, started: float, facts: StageRecord) -> None:
        self.records.append({"stage": name, **facts, "seconds": round(time.monotonic() - started, 1)})
        logger.info("%s", stage_line(self.records[-1]))

    def _publish(self) -> None:
        model = self.best.tagger.model.derive()
        record_task(model, self.bench.task)
        model.config.set_score_calibration(self.evidence.calibration(self.best))
        model.config.facts["training"] = training_facts(self.records, self.evidence)
        tagger = self.best.tagger.derive(model, remembers=False)
        if self.output_dir is not None:
            tagger.save_pretrained(self.output_dir, **self.save_options)
        self.result = tagger


def _adaptable(model: NerPipeline | str | os.PathLike[str] | None) -> NerPipeline:
    base = load_any(model) if model is None or isinstance(model, str | os.PathLike) else model
    config = base.model.config
    if config.onnx_encoder:
        raise ValueError("An ONNX export cannot be trained. Fit the original tagger, and export the result.")
    if base.model.head.can_adapt:
        return base
    logger.info("This tagger's head cannot adapt, so only its encoder is used, under an untrained head.")
    checkpoint = with_untrained_head(str(base.model.name_or_path), base.hub_options)
    return NerPipeline(
        *checkpoint, device=base.device, precision=base.word_encoder.precision, threshold=config.threshold
    )


def _dev_sentences(dev: list[Example], task: Task, minutes: float, seed: int) -> list[Example]:
    seen = sentence_keys(task.sentences)
    every = labelled_sentences(dev)
    unseen = [sentence for sentence in every if text_key(sentence.text) not in seen]
    if len(unseen) < len(every):
        logger.warning("Dev sentences left out because they are among the examples: %d", len(every) - len(unseen))
    dev_types = set(entity_types(unseen))
    if dev_types.isdisjoint(task.types):
        raise ValueError("The dev data has no new sentence with an entity of the task's types, so it cannot validate.")
    if absent := sorted(dev_types.difference(task.types)):
        logger.warning("The examples lack these dev types, so their mentions count as missed: %s", quote_all(absent))
    most = max(100, round(_DEV_SENTENCES_PER_MINUTE * minutes))
    if len(unseen) > most:
        logger.warning("To keep within the time, the stages are validated on %d of the dev sentences.", most)
        return random.Random(seed).sample(unseen, most)
    return unseen
