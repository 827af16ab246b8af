"""`fit`: adapt, then keep whichever of bootstrapping, fine-tuning and domain MLM helps, within a time budget."""

import copy
import logging
import os
import random
import time
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from ..backends.loading import load_any
from ..data.pool import as_texts, pool_sentences, sentence_keys
from ..data.report import quote_all
from ..evaluation.cross_validation import warn_of_scarce_types
from ..models.adaptation import checked_sentences
from ..models.assembly import with_untrained_head
from ..models.batches import encoder_words
from ..models.example import Example, as_examples, entity_types
from ..models.pipeline_ner import NerPipeline
from ..models.sentences import labelled_sentences, sentence_digest, text_key
from .fit_evidence import Candidate, Evidence
from .fit_report import card_facts, stage_line
from .fit_stages import Skipped, Stages

logger = logging.getLogger(__name__)

# Both keep reading and scoring to a small share of the budget.
_POOL_SENTENCES_PER_MINUTE, _DEV_SENTENCES_PER_MINUTE = 2500, 100
_USUAL_THRESHOLD = 0.9


def fit(
    examples: Iterable[Any],
    *,
    unlabeled: Any = (),
    dev: Iterable[Any] | None = None,
    minutes: float = 20,
    model: Any = None,
    seed: int = 0,
    output_dir: str | os.PathLike[str] | None = None,
    **save_options: Any,
) -> NerPipeline:
    """Return the best tagger found, with calibrated scores. Its stages are in `model.config.card["training"]`.

    Args:
        unlabeled: Texts, or the path of a file or folder of them.
        dev: Examples that judge the stages. Default: cross-validation.
        minutes: The most time to take. Adapting always runs.
        model: A `NerPipeline` or a checkpoint's name, which is left unchanged. Default: the starter checkpoint.
        output_dir: Always holds the best tagger so far. Without it, an interruption returns that tagger.
        save_options: For `save_pretrained`, such as `overwrite`.
    """
    if not minutes > 0:
        raise ValueError(f"minutes must be above 0, not {minutes}.")
    if save_options and output_dir is None:
        raise TypeError(f"fit has no option {min(save_options)!r} without output_dir.")
    started, sentences = time.monotonic(), checked_sentences(examples)
    all_dev = [] if dev is None else as_examples(dev, "fit")
    judges = None if dev is None else _dev_sentences(all_dev, sentences, minutes, seed)
    base = _adaptable(model)
    base.word_encoder.warn_of_unknown_text([encoder_words(sentence) for sentence in sentences])
    run = _Run(Stages(base, Evidence(sentences, judges), started + 60 * minutes, seed), output_dir, save_options)
    try:
        run.adapt()
        limit = max(1000, round(_POOL_SENTENCES_PER_MINUTE * minutes))
        run.stages.pool = pool_sentences(as_texts(unlabeled), {"the examples": sentences, "dev": all_dev}, limit)
        random.Random(seed).shuffle(run.stages.pool)
        run.attempt("bootstrapping", run.stages.bootstrap)
        run.attempt("fine-tuning", run.stages.fine_tune)
        run.attempt("domain MLM and fine-tuning", run.stages.mlm_and_fine_tune)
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

    def __init__(self, stages: Stages, output_dir: Any, save_options: dict[str, Any]) -> None:
        self.stages, self.evidence = stages, stages.evidence
        self.output_dir, self.save_options = output_dir, save_options
        self.records: list[dict[str, Any]] = []
        self.result: NerPipeline | None = None

    def adapt(self) -> None:
        started, self.best = time.monotonic(), self.stages.adapt()
        warn_of_scarce_types(self.best.tagger.model.config.card["adaptation"]["mentions"])
        self._publish()
        self.stages.try_adapted(self.best)
        self._record("adapt", started, self.evidence.estimate(self.best) | {"kept": True})
        self._publish()

    def attempt(self, name: str, stage: Callable[[Candidate], Candidate]) -> None:
        started = time.monotonic()
        try:
            candidate = stage(self.best)
        except (Skipped, FloatingPointError) as reason:
            self._record(name, started, {"kept": False, "skipped": str(reason)})
            return
        verdict = self.evidence.judge(candidate, self.best)
        self._record(name, started, self.evidence.estimate(candidate) | verdict)
        if verdict["kept"]:
            self.best = candidate
            self._publish()

    def finish(self) -> None:
        if not self.evidence.has_dev and self.best.tagger in self.best.trial_taggers:
            started = time.monotonic()
            self.best.tagger = self.stages.learn_held_out(self.best)
            self._record("learning the held-out examples", started, {"kept": True})
        self._publish()
        if (ceiling := self.evidence.calibration(self.best)[-1]) < _USUAL_THRESHOLD:
            logger.warning("Even its surest entities are often wrong, so no score will be above %.2f.", ceiling)

    def _record(self, name: str, started: float, facts: dict[str, Any]) -> None:
        self.records.append({"stage": name, **facts, "seconds": round(time.monotonic() - started, 1)})
        logger.info("%s", stage_line(self.records[-1]))

    def _publish(self) -> None:
        tagger, sentences, base = copy.copy(self.best.tagger), self.evidence.sentences, self.stages.base
        tagger.model = tagger.model.with_context(tagger.entity_types, tagger.model.context)
        if tagger.model.encoder is base.model.encoder:
            tagger.word_encoder = base.word_encoder  # not the one that remembers the pool
        config, mentions = tagger.model.config, Counter(span.type for each in sentences for span in each.entities)
        config.set_score_calibration(self.evidence.calibration(self.best))
        config.sentence_digests = sorted({sentence_digest(sentence.text) for sentence in sentences})
        config.card |= {
            "adaptation": {"sentences": len(sentences), "mentions": dict(mentions)},
            "training": card_facts(self.records, has_dev=self.evidence.has_dev),
        }
        if self.output_dir is not None:
            tagger.save_pretrained(self.output_dir, **self.save_options)
        self.result = tagger


def _adaptable(model: Any) -> NerPipeline:
    base = model if hasattr(model, "word_encoder") else load_any(model)
    config = base.model.config
    if config.onnx_encoder:
        raise ValueError("An ONNX export cannot be trained. Fit the original tagger, and export the result.")
    if config.head != "linear":
        return base
    logger.info("A `linear` head cannot adapt, so only its encoder is used, under an untrained head.")
    options = {"device": base.device, "precision": base.word_encoder.precision, "threshold": config.threshold}
    return NerPipeline(*with_untrained_head(base.model.name_or_path, {}), **options)


def _dev_sentences(dev: list[Example], sentences: list[Example], minutes: float, seed: int) -> list[Example]:
    seen, every = sentence_keys(sentences), labelled_sentences(dev)
    unseen = [sentence for sentence in every if text_key(sentence.text) not in seen]
    if len(unseen) < len(every):
        logger.warning("Dev sentences left out because they are among the examples: %d", len(every) - len(unseen))
    if not set(entity_types(unseen)) & set(entity_types(sentences)):
        raise ValueError("The dev data has no new sentence with an entity of the examples' types, so it cannot judge.")
    if absent := sorted(set(entity_types(unseen)) - set(entity_types(sentences))):
        logger.warning("The examples lack these dev types, so their mentions count as missed: %s", quote_all(absent))
    if len(unseen) > (most := max(100, round(_DEV_SENTENCES_PER_MINUTE * minutes))):
        logger.warning("To keep within the time, the stages are judged on %d of the dev sentences.", most)
        return random.Random(seed).sample(unseen, most)
    return unseen
