"""Compare few-shot methods on the same episodes: run the grid's unfinished cells, then print its tables and draw them.

Flags that this script does not know go to every run of the recipe.
"""

import argparse
import json
import logging
import math
import shlex
import statistics
from dataclasses import dataclass
from pathlib import Path

import yaml
from accelerate import PartialState
from accelerate.state import AcceleratorState
from common import CONFIGS, RESULTS, Cell, hardware
from comparison_report import draw, render

from hf_fewshot_ner.cli.messages import user_messages
from hf_fewshot_ner.cli.meta_train import parse_run
from hf_fewshot_ner.evaluation.counts import counts_table, episode_scores
from hf_fewshot_ner.models.checkpoint_atomic import atomic_file
from hf_fewshot_ner.rdaner.cache import digest
from hf_fewshot_ner.training.episode_features import EpisodeEncoder
from hf_fewshot_ner.training.episode_scoring import tag_first_episodes
from hf_fewshot_ner.training.meta_training import MetaTrainingResult, meta_train
from hf_fewshot_ner.training.processes import on_main_process

logger = logging.getLogger("hf_fewshot_ner.benchmark")

_TIMED_STEPS = 20


@dataclass
class Plan:
    """All that decides a result. A saved one is kept only while this is unchanged.

    Attributes:
        tuning_steps: The length of the runs that choose among `training`. Default: that of the final run.
        minutes: The processor time of each run, in place of `max_steps`.
        tuning_minutes: Likewise, in place of `tuning_steps`. If such a run beats the final one on dev, it is kept.
    """

    scenario: Cell
    flags: list[str]
    training: list[str]
    testing: list[str]
    tuning_steps: int | None
    minutes: float | None = None
    tuning_minutes: float | None = None


class Runner:
    def __init__(self, config: Path, cell: Plan, data_dir: Path, work_dir: Path) -> None:
        self.config, self.cell, self.data_dir, self.work_dir = config, cell, data_dir, work_dir

    def run(self, training: list[str], testing: list[str], *, scores_test: bool = False) -> MetaTrainingResult:
        """Runs that differ only in `testing` share a folder, and so train once."""
        folder = self.work_dir / f"{self.config.stem}-{digest([self.cell.scenario, self.cell.flags, training])}"
        places = {"data_dir": self.data_dir, "output_dir": folder, "feature_cache_dir": self.work_dir / "features"}
        flags = [*self.cell.flags, *training, *testing, *(f"--{name}={path}" for name, path in places.items())]
        settings = parse_run([str(self.config), *flags])
        # The encoder is in the feature cache already, and would take 400 MB in every folder.
        is_frozen = "/" in settings.model.model_name_or_path and settings.model.freeze_encoder is None
        settings.run.save_thin = settings.method_class.makes_checkpoint and is_frozen
        return meta_train(settings, scores_test=scores_test)

    def lengths(self) -> tuple[list[str], list[str]]:
        """Return the flags that set the length of a tuning run, and those of the final run."""
        short = ["--max_steps", str(self.cell.tuning_steps)] if self.cell.tuning_steps else []
        if self.cell.minutes is None:
            return short, []
        steps_per_minute = 60 / self.seconds_per_step()
        half = math.ceil(self.cell.minutes * steps_per_minute / 2)
        final = [f"--max_steps={2 * half}", f"--eval_steps={half}"]
        if self.cell.tuning_minutes is None:
            return final + short, final
        steps = math.ceil(self.cell.tuning_minutes * steps_per_minute)
        return [f"--max_steps={steps}", f"--eval_steps={steps}"], final

    def seconds_per_step(self) -> float:
        """Time a short run with no candidate, so candidates must not change the cost of a step."""
        short = [f"--max_steps={_TIMED_STEPS}", "--num_validation_episodes=0"]
        # The first run fills the feature cache, so that a frozen encoder's work is not counted.
        seconds = [self.run([*short, f"--seed={seed}"], []).progress["seconds"] for seed in (1, 0)]
        return min(seconds) / _TIMED_STEPS

    def dev_score(self, training: list[str], testing: list[str]) -> float:
        result = self.run(training, testing)
        if not testing and result.progress["best_score"] is not None:
            return float(result.progress["best_score"])
        precision = {"no": "fp32"}.get(name := AcceleratorState().mixed_precision, name)
        features = str(self.work_dir / "features")
        encode = EpisodeEncoder(result.model, result.tokenizer, precision=precision, cache_dir=features)
        count, metric = result.builder.num_episodes("validation"), self.cell.scenario.get("metric_for_best_model", "f1")
        samplers = result.builder.samplers("validation").values()
        tagged = [tag_first_episodes(result.method, encode, sampler, count) for sampler in samplers]
        scores = [episode_scores(counts_table(episodes)) for episodes in tagged]
        return statistics.mean(score["f1"] if metric == "f1" else score["micro_f1"] for score in scores)

    def measure(self) -> Cell:
        short, full = self.lengths()
        trained = {flags: self.dev_score(shlex.split(flags) + short, []) for flags in self.cell.training}
        best = max(trained, key=trained.__getitem__, default="")
        training = shlex.split(best) + full
        if self.cell.tuning_minutes and trained:
            trained["final run"] = self.dev_score(training, [])
            if trained["final run"] < trained[best]:  # it has overfitted its training types
                training = shlex.split(best) + short
        if self.cell.testing:
            self.run(training, [])  # so that the checkpoint is chosen at the method's defaults
        tested = {flags: self.dev_score(training, shlex.split(flags)) for flags in self.cell.testing}
        testing = shlex.split(max(tested, key=tested.__getitem__, default=""))
        result = self.run(training, testing, scores_test=True)
        return {
            "cell": vars(self.cell),
            "dev_scores": trained | tested,
            "chosen": shlex.join([*training, *testing]),
            "settings": result.progress["identity"],
            "history": result.progress["history"],
            "train_seconds": result.progress.get("seconds", 0.0),
            "test_seconds": result.test_seconds,
            "hardware": hardware(str(PartialState().device)),
            "scores": result.scores,
            "counts": result.counts,
        }


def write_result(path: Path, result: Cell) -> None:
    with atomic_file(path) as file:
        rows = (f"{json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}" for key, value in result.items())
        file.write("{\n" + ",\n".join(rows) + "\n}\n")


def run_grid(grid: Cell, args: argparse.Namespace, extra_flags: list[str]) -> None:
    for name, table in grid["tables"].items():
        for scenario, (method, row) in ((each, item) for each in table["scenarios"] for item in table["rows"].items()):
            filters = (args.tables, name), (args.scenarios, scenario), (args.rows, method)
            if any(wanted and value not in wanted for wanted, value in filters):
                continue
            config = CONFIGS / "scenarios" / f"{scenario}.yaml" if "." not in scenario else args.grid.parent / scenario
            flags = shlex.split(f"{table['flags']} {grid['encoders'][row['encoder']]} {row.get('flags', '')}")
            candidates = row.get("training", []), row.get("testing", [])
            budget = (table.get(key) for key in ("tuning_steps", "minutes", "tuning_minutes"))
            cell = Plan(yaml.safe_load(config.read_text("utf-8")), flags + extra_flags, *candidates, *budget)
            path = args.output / name / config.stem / f"{method}.json"
            if not (path.is_file() and Plan(**json.loads(path.read_text("utf-8"))["cell"]) == cell):
                logger.info("Measuring %s on %s.", method, scenario)
                result = Runner(config, cell, args.data_dir, args.work_dir).measure()
                on_main_process(lambda path=path, result=result: write_result(path, result))  # type: ignore[misc]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--data_dir", type=Path, help="Without it, nothing is run, and the saved cells are shown.")
    parser.add_argument("--grid", type=Path, default=Path(__file__).with_suffix(".yaml"))
    for name in ("tables", "scenarios", "rows"):
        parser.add_argument(f"--{name}", nargs="+", help="Run only these.")
    parser.add_argument("--work_dir", type=Path, default=Path("outputs/comparison"))
    parser.add_argument("--output", type=Path, default=RESULTS / "comparison")
    parser.add_argument("--figure", type=Path, default=RESULTS / "comparison.png")
    args, extra_flags = parser.parse_known_args()
    grid = yaml.safe_load(args.grid.read_text("utf-8"))
    tables = grid["tables"].values()
    known = {"tables": grid["tables"]} | {
        key: [each for table in tables for each in table[key]] for key in ("scenarios", "rows")
    }
    for key, names in known.items():
        if unknown := set(getattr(args, key) or ()) - set(names):
            parser.error(f"{min(unknown)} is not among the {key} of {args.grid}.")
    with user_messages():
        if args.data_dir:
            run_grid(grid, args, extra_flags)
        if PartialState().is_main_process:
            print(render(grid, args.output))
            draw(grid, args.output, args.figure)


if __name__ == "__main__":
    main()
