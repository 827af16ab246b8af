"""RDANER's tables. `grid` gives test F1 after each step, and `starter` does so from the starter in place of BERT.
`sweep` compares θ and the two rules on dev. `table` only prints.

Flags that this script does not know go to the recipe.
"""

import argparse
import itertools
import statistics
from pathlib import Path

from common import CONFIGS, RESULTS, Cell, Results, table

from hf_fewshot_ner.cli.messages import user_messages
from hf_fewshot_ner.cli.recipe_flags import parse_arguments
from hf_fewshot_ner.rdaner.arguments import DataArguments, RdanerArguments
from hf_fewshot_ner.rdaner.report import draw_sweep
from hf_fewshot_ner.rdaner.run import run_rdaner
from hf_fewshot_ner.self_training.weak_labels import RULES
from hf_fewshot_ner.training.mlm import MlmArguments

DATASETS = ("scierc", "bc5cdr", "ncbi")
PERCENTS = (10, 20, 30, 50, 100)
STAGE_COLUMNS = {
    "grid": {"base": "BERT", "round_0": "+ MLM"},
    "starter": {"round_0": "From the starter"},
    "starter_mlm": {"round_0": "From the starter, with MLM"},
}
SWEEP_FLAGS = ("--model_name_or_path", "distilbert/distilbert-base-cased", "--skip_mlm", "--max_rounds", "1")


def settings(dataset: str, flags: list[str]) -> tuple[DataArguments, MlmArguments, RdanerArguments]:
    groups = [DataArguments, MlmArguments, RdanerArguments]
    data, mlm, run = parse_arguments(groups, [str(CONFIGS / f"rdaner_{dataset}.yaml"), *flags])
    return data, mlm, run


def measure(data: DataArguments, mlm: MlmArguments, run: RdanerArguments) -> Cell:
    names = ("model_name_or_path", "seed_epochs", "round_epochs", "seed_repeats", "weak_label_rule", "thresholds")
    return run_rdaner(data, mlm, run).to_dict() | {"settings": {name: getattr(run, name) for name in names}}


def run_grid(args: argparse.Namespace, flags: list[str], results: Results) -> None:
    for dataset, percent, seed in itertools.product(args.datasets, args.percents, args.seeds):
        kind, name = args.command, f"{dataset}_{percent}_{seed}"
        own = ["--seed", str(seed)]
        if args.command == "starter":
            *_, given = settings(dataset, flags)
            kind = "starter" if given.skip_mlm else "starter_mlm"
            name = f"{kind}_{name}"
            own += ["--model_name_or_path", "starter", "--score_base_model", "false"]
            own += ["--mlm_dir", str(args.work_dir / f"starter_mlm_{dataset}")]
        data, mlm, run = settings(dataset, [*own, "--output_dir", str(args.work_dir / name), *flags])
        if percent != PERCENTS[0]:  # the configs hold the paper's own sizes for 10%
            data.seed_size, data.seed_fraction = None, percent / 100
        results.cell(f"{kind}/{dataset}/{percent}/{seed}", measure, data, mlm, run)


def run_sweep(args: argparse.Namespace, flags: list[str], results: Results) -> None:
    for seed, threshold, rule in itertools.product(args.seeds, args.thresholds, RULES):
        own = ["--seed", str(seed), "--weak_label_rule", rule, "--thresholds", str(threshold), "--round_epochs", "1"]
        folder = args.work_dir / f"sweep_{seed}"
        data, mlm, run = settings("scierc", [*SWEEP_FLAGS, *own, "--output_dir", str(folder), *flags])
        data.test_file = None
        if threshold or rule == RULES[0]:  # at 0 the rules are the same
            results.cell(f"sweep/{rule}/{threshold:g}/{seed}", measure, data, mlm, run)


def summary(scores: list[Cell]) -> str:
    """One seed gets its bootstrap interval, and several their standard deviation."""
    values = [100 * score["f1"] for score in scores]
    if len(values) > 1:
        return f"{statistics.mean(values):.1f} ± {statistics.stdev(values):.1f}"
    return "{:.1f} ({:.1f} to {:.1f})".format(values[0], *(100 * end for end in scores[0]["f1_interval"]))


def grouped(cells: Cell, kind: str) -> dict[tuple[str, ...], list[Cell]]:
    names = [name for name in sorted(cells) if name.startswith(f"{kind}/")]
    groups = itertools.groupby(names, lambda name: tuple(name.split("/")[1:-1]))
    runs = {key: [cells[name] for name in group] for key, group in groups}
    return {key: runs[key] for key in sorted(runs, key=lambda key: (key[0], float(key[1])))}


def stage(cell: Cell, name: str) -> Cell:
    return next(each for each in cell["stages"] if each["name"] == name)


def grid_table(cells: Cell, kind: str) -> str:
    columns = STAGE_COLUMNS[kind]
    rows = []
    for (dataset, percent), runs in grouped(cells, kind).items():
        scores = [summary([stage(cell, name)["test"] for cell in runs]) for name in columns]
        chosen = ", ".join(cell["chosen"].removeprefix("round_") for cell in runs)
        rows.append([dataset, f"{percent}%", len(runs), *scores, summary(runs), chosen])
    return table(["Data", "Seed", "Runs", *columns.values(), "+ bootstrapping", "Rounds chosen"], rows)


def sweep_scores(cells: Cell) -> dict[tuple[str, ...], list[Cell]]:
    """Return each seed's dev scores, by rule and θ."""
    sweep = grouped(cells, "sweep")
    first = [stage(cell, "round_0")["dev"] for cell in next(iter(sweep.values()))]
    return {("round 0", ""): first} | {key: [cell["stages"][-1]["dev"] for cell in runs] for key, runs in sweep.items()}


def mean(scores: list[Cell], name: str) -> float:
    return statistics.mean(score[name] for score in scores)


def sweep_table(cells: Cell) -> str:
    rows = []
    for key, scores in sweep_scores(cells).items():
        rows.append([*key, *(f"{100 * mean(scores, name):.1f}" for name in ("precision", "recall")), summary(scores)])
    return table(["Rule", "θ", "Precision", "Recall", "Dev F1"], rows)


def print_tables(cells: Cell, figure: Path) -> None:
    print("\n\n".join(grid_table(cells, kind) for kind in STAGE_COLUMNS if grouped(cells, kind)))
    if grouped(cells, "sweep"):
        print(f"\n{sweep_table(cells)}")
        f1 = {key: mean(scores, "f1") for key, scores in sweep_scores(cells).items()}
        curves = {rule: {float(key[1]): f1[key] for key in f1 if key[0] == rule or key[1] == "0"} for rule in RULES}
        draw_sweep(curves, f1["round 0", ""], figure)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("command", choices=("grid", "starter", "sweep", "table"))
    parser.add_argument("--datasets", nargs="+", choices=DATASETS, default=DATASETS)
    parser.add_argument("--percents", nargs="+", type=int, default=PERCENTS)
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5))
    parser.add_argument("--thresholds", nargs="+", type=float, default=(0, 0.5, 0.7, 0.9))
    parser.add_argument("--work_dir", type=Path, default=Path("outputs/rdaner_benchmark"))
    parser.add_argument("--output", type=Path, default=RESULTS / "rdaner.json")
    parser.add_argument("--figure", type=Path, default=RESULTS / "thresholds.png")
    args, flags = parser.parse_known_args()
    with user_messages():
        results = Results(args.output, None)
        if args.command != "table":
            {"grid": run_grid, "starter": run_grid, "sweep": run_sweep}[args.command](args, flags, results)
        print_tables(results.read(), args.figure)


if __name__ == "__main__":
    main()
