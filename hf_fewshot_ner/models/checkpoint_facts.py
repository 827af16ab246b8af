"""The facts that a config carries for its model card, as `config.card`. They are saved as JSON. Imports no torch."""

from typing import NotRequired, TypedDict


class Estimate(TypedDict):
    """F1 on held-out sentences, with its 95% interval."""

    f1: float
    f1_interval: list[float]


class AdaptationFacts(TypedDict):
    """What a tagger learned from. `mentions` has a count for each type."""

    sentences: int
    mentions: dict[str, int]
    estimate: NotRequired[Estimate]


class StageRecord(TypedDict, total=False):
    """One stage of `fit`. `gain` is over the best earlier stage, and `gain_error` is its standard error."""

    stage: str
    f1: float
    f1_interval: list[float]
    mentions: int
    gain: float
    gain_error: float
    kept: bool
    skipped: str
    seconds: float


class TrainingFacts(TypedDict):
    """The table of `fit`'s stages, of RDANER's rounds, or of a student and its teacher with their F1 of `agreement`."""

    summary: str
    columns: list[str]
    rows: list[list[str]]
    stages: NotRequired[list[StageRecord]]
    agreement: NotRequired[float]


class EpisodeScores(TypedDict):
    """The mean F1 of episodes, the half-width of its 95% interval, and the F1 of all spans pooled."""

    f1: float
    ci95: float
    micro_f1: float


class CardFacts(TypedDict, total=False):
    """Meta-training fills in all but `adaptation` and `training`."""

    license: str | None
    adaptation: AdaptationFacts
    training: TrainingFacts
    data: str
    sources: list[str]
    types: dict[str, list[str]]
    protocol: str
    scores: dict[str, EpisodeScores]
    settings: dict[str, object]
