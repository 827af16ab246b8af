"""What a run reports: the paper's Table IV and Figure 2 on dev, and the test scores."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..evaluation.plots import plot
from ..evaluation.tables import aligned, with_interval
from ..training.mlm import MlmResult
from .learner import SplitScores

_COLUMNS = ["Round", "θ", "Weak entities", "Dev P", "Dev R", "Dev F1", "Test F1 (95% interval)", "Seconds"]


@dataclass
class RoundResult:
    """What is known of one tagger.

    Attributes:
        name: `base` without MLM, `round_0` from the seed alone, then `round_1` and so on.
    """

    name: str
    seconds: int
    dev: SplitScores | None = None
    test: SplitScores | None = None
    threshold: float | None = None
    weak_entities: int | None = None

    @property
    def dev_f1(self) -> float:
        return self.dev["f1"] if self.dev else 0.0

    def row(self) -> list[str]:
        weak, dev, test = ["", ""], ["", "", ""], ""
        if self.weak_entities:
            weak = [f"{self.threshold:g}", str(self.weak_entities)]
        if self.dev:
            dev = [f"{100 * score:.1f}" for score in (self.dev["precision"], self.dev["recall"], self.dev["f1"])]
        if self.test:
            test = with_interval(self.test["f1"], self.test["f1_interval"])
        return [self.name.replace("_", " "), *weak, *dev, test, str(self.seconds)]


@dataclass
class RdanerResult:
    """A run of MLM alone has no rounds."""

    output_dir: str
    encoder: str
    mlm: MlmResult | None
    is_main_process: bool
    rounds: list[RoundResult] = field(default_factory=list)
    sweep: list[RoundResult] = field(default_factory=list)
    chosen: RoundResult | None = None

    @property
    def round_0(self) -> RoundResult:
        return next(each for each in self.rounds if each.name == "round_0")

    def to_dict(self) -> dict[str, object]:
        """Return test_results.json. Without a test file, the scores at the top are null."""
        assert self.chosen is not None
        return {
            **(self.chosen.test or dict.fromkeys(("precision", "recall", "f1"))),
            "chosen": self.chosen.name,
            "mlm": self.mlm,
            "stages": [asdict(each) for each in self.rounds],
            "sweep": [{"threshold": each.threshold, "dev": each.dev} for each in self.sweep],
        }

    def table(self) -> list[list[str]]:
        return [_COLUMNS, *(each.row() for each in self.rounds)]

    def remarks(self) -> list[str]:
        remarks = []
        if self.mlm:
            before, after = self.mlm["perplexity_before"], self.mlm["perplexity_after"]
            remarks.append(
                f"MLM on {self.mlm['words']:,} words took held-out perplexity from {before:.2f} to {after:.2f}."
            )
        if len(self.sweep) > 1:
            scores = ", ".join(f"{each.threshold:g}: {100 * each.dev_f1:.1f}" for each in self.sweep)
            remarks.append(f"Dev F1 of round 1 at each θ: {scores}.")
        if self.chosen and self.chosen is not self.round_0:
            remarks.append(f"The tagger is that of {self.chosen.name.replace('_', ' ')}, the best on dev.")
        elif self.chosen:
            reason = "No round beat round 0 on dev" if self.sweep else "No later round was trained"
            remarks.append(f"{reason}, so the tagger is that of round 0, trained on the seed alone.")
        return remarks

    def describe(self) -> str:
        if not self.rounds:
            return "\n".join([*self.remarks(), f"The language model is in {self.encoder}."])
        return "\n".join([aligned(self.table()), *self.remarks(), f"The tagger is in {self.output_dir}."])


def draw_sweep(curves: Mapping[str, Mapping[float, float]], round_0: float, path: Path) -> None:
    """Draw dev F1 against θ, with one curve for each rule."""
    with plot(path) as (axes,):
        for rule, scores in curves.items():
            axes.plot(
                sorted(scores), [100 * scores[key] for key in sorted(scores)], marker="o", label=f"round 1, {rule}"
            )
        axes.axhline(100 * round_0, color="grey", linestyle="--", label="round 0")
        axes.set(xlabel="Threshold θ", ylabel="Dev F1")
