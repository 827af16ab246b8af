"""What a run reports: the paper's Table IV and Figure 2 on dev, and the test scores."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..evaluation.plots import plot
from ..evaluation.tables import aligned
from .bootstrapping import Stage


@dataclass
class RdanerResult:
    """A run of MLM alone has no stages."""

    output_dir: str
    encoder: str
    mlm: dict[str, Any] | None
    is_main_process: bool
    stages: list[Stage] = field(default_factory=list)
    sweep: list[Stage] = field(default_factory=list)
    chosen: Stage | None = None

    @property
    def round_0(self) -> Stage:
        return next(stage for stage in self.stages if stage.name == "round_0")

    def to_dict(self) -> dict[str, Any]:
        """Return test_results.json. Without a test file, the scores at the top are null."""
        assert self.chosen is not None
        return (self.chosen.test or dict.fromkeys(("precision", "recall", "f1"))) | {
            "chosen": self.chosen.name,
            "mlm": self.mlm,
            "stages": [{key: value for key, value in vars(stage).items() if key != "key"} for stage in self.stages],
            "sweep": [{"threshold": stage.threshold, "dev": stage.dev} for stage in self.sweep],
        }

    def table(self) -> list[list[str]]:
        rows = [["Stage", "θ", "Weak entities", "Dev P", "Dev R", "Dev F1", "Test F1 (95% interval)", "Seconds"]]
        for stage in self.stages:
            dev = [f"{100 * stage.dev[key]:.1f}" if stage.dev else "" for key in ("precision", "recall", "f1")]
            scores = [100 * score for score in (stage.test["f1"], *stage.test["f1_interval"])] if stage.test else None
            test = "{:.1f} ({:.1f} to {:.1f})".format(*scores) if scores else ""
            weak = [f"{stage.threshold:g}", str(stage.weak_entities)] if stage.weak_entities else ["", ""]
            rows.append([stage.name.replace("_", " "), *weak, *dev, test, str(stage.seconds)])
        return rows

    def remarks(self) -> list[str]:
        remarks = []
        if self.mlm:
            before, after = self.mlm["perplexity_before"], self.mlm["perplexity_after"]
            remarks.append(
                f"MLM on {self.mlm['words']:,} words took held-out perplexity from {before:.2f} to {after:.2f}."
            )
        if len(self.sweep) > 1:
            scores = ", ".join(f"{stage.threshold:g}: {100 * stage.dev_f1:.1f}" for stage in self.sweep)
            remarks.append(f"Dev F1 of round 1 at each θ: {scores}.")
        if self.chosen and self.chosen is not self.round_0:
            remarks.append(f"The tagger is that of {self.chosen.name.replace('_', ' ')}, the best on dev.")
        elif self.chosen:
            reason = "No round beat round 0 on dev" if self.sweep else "No later round was trained"
            remarks.append(f"{reason}, so the tagger is that of round 0, trained on the seed alone.")
        return remarks

    def describe(self) -> str:
        if not self.stages:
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
