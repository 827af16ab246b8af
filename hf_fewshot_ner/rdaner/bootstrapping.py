"""Algorithm 1: predict, threshold and retrain, for as long as the dev score rises."""

import logging
from dataclasses import dataclass, field
from typing import Any

from .rounds import Rounds

logger = logging.getLogger(__name__)


@dataclass
class Stage:
    """A tagger and what is known of it.

    Attributes:
        name: `base` without MLM, `round_0` from the seed alone, then `round_1` and so on.
        key: The name of its folder.
    """

    name: str
    key: str
    seconds: int
    dev: dict[str, Any] | None = None
    test: dict[str, Any] | None = None
    threshold: float | None = None
    weak_entities: int | None = None

    @property
    def dev_f1(self) -> float:
        return self.dev["f1"] if self.dev else 0.0


@dataclass
class History:
    """Round 0 and the later rounds; and round 1 at each θ that was tried."""

    rounds: list[Stage]
    sweep: list[Stage] = field(default_factory=list)

    @property
    def best(self) -> Stage:
        """Of equals, the earliest."""
        return max(self.rounds, key=lambda stage: stage.dev_f1)


def seed_stage(rounds: Rounds, name: str, encoder: str) -> Stage:
    return _scored(rounds, Stage(name, name, rounds.train(name, encoder)["seconds"]))


def bootstrap(rounds: Rounds, encoder: str) -> History:
    """As in the paper, each round starts again from the language model, and the last tagger only labels the pool."""
    run, history = rounds.run, History([seed_stage(rounds, "round_0", encoder)])
    if run.max_rounds and not rounds.inputs.pool:
        logger.warning("The pool is empty, so there is no bootstrapping. Give an unlabeled_file.")
        return history
    thresholds = sorted(set(run.thresholds))
    for number in range(1, run.max_rounds + 1):
        tried = [_round(rounds, number, encoder, history.rounds[-1], threshold) for threshold in thresholds]
        stages = [stage for stage in tried if stage]
        if not stages:
            break
        history.sweep = history.sweep or stages
        history.rounds.append(chosen := max(stages, key=lambda stage: stage.dev_f1))
        thresholds = [chosen.threshold or 0.0]
        if number - history.rounds.index(history.best) >= run.patience:
            break
    return history


def _round(rounds: Rounds, number: int, encoder: str, teacher: Stage, threshold: float) -> Stage | None:
    key = f"round_{number}_{rounds.run.weak_label_rule}_{threshold:g}"
    weak = rounds.weak_labels(key, teacher.key, threshold)
    if not (entities := sum(len(sentence.entities) for sentence in weak)):
        logger.warning(
            "Round %d found no entity with a confidence of %g, so it is not trained. Try a lower θ.", number, threshold
        )
        return None
    seconds = rounds.train(key, encoder, weak)["seconds"]
    return _scored(rounds, Stage(f"round_{number}", key, seconds, threshold=threshold, weak_entities=entities))


def _scored(rounds: Rounds, stage: Stage) -> Stage:
    if rounds.inputs.dev:
        stage.dev = rounds.score(stage.key, "dev")
        logger.info("%s: dev F1 %.1f.", stage.key, 100 * stage.dev_f1)
    return stage
