"""What `fit` adds to `adapt`, and how well its scores are calibrated.

On `test`, the unlabelled text is the train and dev sentences. On `dev`, half of the dev file is scored, at most 500
sentences of it, and the other half joins the train sentences as text.
"""

import argparse
import statistics
import time
from pathlib import Path

from common import RESULTS, Cell, Results, table
from few_label_tasks import CROSSNER, Task, bare

from hf_fewshot_ner import NerPipeline, fit
from hf_fewshot_ner.cli.messages import user_messages
from hf_fewshot_ner.data.pool import pool_sentences
from hf_fewshot_ner.evaluation.counts import pooled_gain
from hf_fewshot_ner.evaluation.plots import plot
from hf_fewshot_ner.evaluation.reliability import reliability
from hf_fewshot_ner.evaluation.scoring import score_predictions, sentence_counts, span_outcomes

TASKS = [*(f"{corpus}/{size}" for size in ("5shot", "train") for corpus in CROSSNER), "scierc/50", "bc5cdr/50"]
_MOST_DEV_SENTENCES = 500
_SURE = 0.9


def measure(task: Task, split: str, minutes: float) -> Cell:
    dev = task.split("dev")
    text, gold = (dev, task.split("test")) if split == "test" else (dev[1::2], dev[::2][:_MOST_DEV_SENTENCES])
    pool = pool_sentences(bare(task.split("train") + text), {split: gold})
    started = time.monotonic()
    base = NerPipeline.from_pretrained(device="cpu")
    fitted = fit(task.labelled(), unlabeled=bare(pool), minutes=minutes, model=base)
    result: Cell = {"minutes": (time.monotonic() - started) / 60, "budget": minutes}
    adapted, counts = base.derive(remembers=True).adapt(task.labelled()), {}
    if fitted.model.encoder is base.model.encoder:
        fitted.word_encoder = adapted.word_encoder
    for name, tagger in {"adapt": adapted, "fit": fitted}.items():
        predictions = tagger(bare(gold))
        scores, outcomes = score_predictions(gold, predictions), span_outcomes(gold, predictions)
        counts[name], sure = sentence_counts(gold, predictions), outcomes.is_right[outcomes.scores >= _SURE]
        result[name] = {"f1": scores["f1"], "f1_interval": scores["f1_interval"], **reliability(outcomes)}
        result[name] |= {"sure_spans": len(sure), "sure_and_right": int(sure.sum())}
    stages = fitted.model.config.facts["training"]["stages"]
    return result | {"gain": pooled_gain(counts["fit"], counts["adapt"]), "stages": stages}


def render(cells: Cell) -> str:
    rows = []
    for name in (name for name in TASKS if name in cells):
        cell, (gain, error) = cells[name], cells[name]["gain"]
        rows.append(
            [
                name,
                f"{100 * cell['adapt']['f1']:.1f}",
                "{:.1f} [{:.1f}, {:.1f}]".format(
                    *(100 * each for each in (cell["fit"]["f1"], *cell["fit"]["f1_interval"]))
                ),
                f"{100 * gain:+.1f} ± {196 * error:.1f}",
                ", ".join(stage["stage"] for stage in cell["stages"][1:3] if stage["kept"]) or "none",
                f"{cell['minutes']:.1f}",
                " → ".join(f"{cell[key]['error']:.3f}" for key in ("adapt", "fit")),
                f"{cell['fit']['sure_and_right']} of {cell['fit']['sure_spans']}",
            ]
        )
    for size in ("5shot", "train"):
        if len(domains := [cells[name] for corpus in CROSSNER if (name := f"{corpus}/{size}") in cells]) == len(
            CROSSNER
        ):
            before, after = (100 * statistics.mean(cell[key]["f1"] for cell in domains) for key in ("adapt", "fit"))
            rows.append(
                [f"**CrossNER mean, {size}**", f"{before:.1f}", f"**{after:.1f}**", f"{after - before:+.1f}", *[""] * 4]
            )
    return table(["Labels", "`adapt`", "`fit`", "Gain", "Stages kept", "Minutes", "ECE", f"Right at {_SURE}"], rows)


def draw(cells: Cell, path: Path) -> None:
    with plot(path, len(CROSSNER), size=(3.2, 3.2)) as panels:
        for axes, corpus in zip(panels, CROSSNER, strict=True):
            axes.plot([0, 1], [0, 1], color="grey", linestyle="--")
            for name in ("adapt", "fit"):
                bins = [each for each in cells[f"{corpus}/train"][name]["bins"] if each["spans"] >= 10]
                axes.plot(*([each[key] for each in bins] for key in ("score", "precision")), marker="o", label=name)
            axes.set(title=corpus, xlabel="Score", ylabel="Precision")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", type=Path, required=True)
    parser.add_argument("--split", choices=("dev", "test"), default="test", help="Choose settings on dev.")
    parser.add_argument("--tasks", nargs="*", choices=TASKS, default=TASKS)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--output", type=Path, help="Default: fitting_SPLIT.json in benchmarks/results.")
    parser.add_argument("--figure", type=Path, default=RESULTS / "reliability.png")
    arguments = parser.parse_args()
    results = Results(arguments.output or RESULTS / f"fitting_{arguments.split}.json")
    with user_messages():
        for name in arguments.tasks:
            corpus, size = name.split("/")
            results.cell(name, measure, Task(arguments.data_dir, corpus, size, 0), arguments.split, arguments.minutes)
        print(render(cells := results.read()))
        if arguments.split == "test" and all(f"{corpus}/train" in cells for corpus in CROSSNER):
            draw(cells, arguments.figure)


if __name__ == "__main__":
    main()
