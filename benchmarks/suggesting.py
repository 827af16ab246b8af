"""`suggest` against random choice, in a simulation that reveals the gold labels of the chosen sentences."""

import argparse
import random
import statistics
from collections.abc import Sequence
from pathlib import Path

from common import DOCS, RESULTS, Cell, Results, table
from few_label_tasks import CROSSNER, SIZES, Task, bare

from hf_fewshot_ner import Example, NerPipeline, suggest
from hf_fewshot_ner.evaluation.counts import f1
from hf_fewshot_ner.evaluation.plots import plot
from hf_fewshot_ner.evaluation.scoring import sentence_counts
from hf_fewshot_ner.models.text_sentences import labelled_sentences, text_key

# The labelled totals after each batch, and those at which the tagger is scored.
BATCHES, SCORED = (10, 20, 35, 50, 75, 100), (20, 50, 100)
ARMS = ("suggest", "random", "random, equal words")
_POOL_SENTENCES, _POOL_SHARE, _SCORED_SENTENCES = 800, 0.8, 600


def simulate(base: NerPipeline, task: Task, split: str, seed: int) -> Cell:
    """Each seed draws its own pool. The last arm takes random sentences until it has as many words as `suggest`."""
    dev = task.split("dev")
    text, gold = (dev, task.split("test")) if split == "test" else (dev[1::2], dev[::2])
    gold = random.Random(0).sample(gold, min(len(gold), _SCORED_SENTENCES))
    labels = {text_key(each.text): each for each in labelled_sentences(task.split("train") + text)}
    keys = sorted(labels.keys() - {text_key(each.text) for each in labelled_sentences(gold)})
    keys = random.Random(0).sample(keys, min(len(keys), _POOL_SENTENCES))
    pool = [labels[key] for key in random.Random(seed).sample(keys, int(_POOL_SHARE * len(keys)))]

    def score(tagger: NerPipeline, labelled: list[Example]) -> Cell:
        value = float(f1(sentence_counts(gold, tagger(bare(gold))).sum(0)))
        return {"f1": value, "sentences": len(labelled), "words": words(labelled)}

    curves: Cell = {arm: [] for arm in ARMS}
    tagger, chosen = base, list[Example]()
    for total in BATCHES:
        batch = suggest(tagger, bare(pool), count=total - len(chosen), exclude=chosen, seed=seed)
        # A few sentences are cut elsewhere once their labels are gone. Then the whole one is revealed.
        chosen += [
            labels.get(text_key(new.text)) or next(each for each in pool if new.text in each.text) for new in batch
        ]
        tagger = base.adapt(chosen)
        if total in SCORED:
            equal = next(count for count in range(len(pool)) if words(pool[:count]) >= words(chosen))
            curves["suggest"].append(score(tagger, chosen))
            for arm, count in zip(ARMS[1:], (total, equal), strict=True):
                curves[arm].append(score(base.adapt(pool[:count]), pool[:count]))
    return curves


def words(sentences: list[Example]) -> int:
    return sum(len(sentence.words) for sentence in sentences)


def by_corpus(cells: Cell) -> dict[str, list[Cell]]:
    runs = {corpus: [cell for name, cell in cells.items() if name.startswith(f"{corpus}/")] for corpus in SIZES}
    return {corpus: own for corpus, own in runs.items() if own}


def mean(runs: list[Cell], arm: str, index: int, key: str) -> float:
    return statistics.mean(run[arm][index][key] for run in runs)


def render(cells: Cell) -> str:
    def gain(runs: list[Cell], arm: str, indices: Sequence[int]) -> str:
        gains = [100 * statistics.mean(run["suggest"][i]["f1"] - run[arm][i]["f1"] for i in indices) for run in runs]
        error = statistics.stdev(gains) / len(gains) ** 0.5 if len(gains) > 1 else 0
        return f"{statistics.mean(gains):+.1f} ± {error:.1f}"

    every, rows = range(len(SCORED)), []
    for name, runs in (by_corpus(cells) | {"**All**": list(cells.values())}).items():
        ratio = statistics.mean(mean(runs, "suggest", i, "words") / mean(runs, "random", i, "words") for i in every)
        gains = [*(gain(runs, "random", [index]) for index in every), gain(runs, "random", every)]
        rows.append([name, *gains, f"{ratio:.2f}×", gain(runs, ARMS[2], every)])
    return table(["Corpus", *(f"At {total}" for total in SCORED), "Mean", "Words labelled", "At equal words"], rows)


def draw(cells: Cell, path: Path) -> None:
    corpora = by_corpus(cells)
    with plot(path, len(corpora), 2, size=(2.6, 2.6)) as panels:
        places = ((unit, *item) for unit in ("sentences", "words") for item in corpora.items())
        for axes, (unit, corpus, runs) in zip(panels, places, strict=True):
            for arm, label in {"suggest": "suggest", ARMS[1 if unit == "sentences" else 2]: "random"}.items():
                points = [(mean(runs, arm, i, unit), 100 * mean(runs, arm, i, "f1")) for i in range(len(SCORED))]
                axes.plot(*zip(*points, strict=True), marker="o", label=label)
            axes.set(title=corpus, xlabel=f"Labelled {unit}", ylabel="F1")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", type=Path, required=True)
    parser.add_argument("--split", choices=("dev", "test"), default="test", help="Choose settings on dev.")
    parser.add_argument("--corpora", nargs="*", choices=SIZES, default=[*CROSSNER, "scierc", "bc5cdr"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--output", type=Path, help="Default: suggesting_SPLIT.json in benchmarks/results.")
    parser.add_argument("--figure", type=Path, default=DOCS / "images" / "suggest.png")
    arguments = parser.parse_args()
    results = Results(arguments.output or RESULTS / f"suggesting_{arguments.split}.json")
    starter = NerPipeline.from_pretrained(device="cpu")
    for corpus in arguments.corpora:
        base, task = starter.derive(remembers=True), Task(arguments.data_dir, corpus, "train", 0)
        for seed in range(arguments.seeds):
            results.cell(f"{corpus}/{seed}", simulate, base, task, arguments.split, seed)
    print(render(results.read()))
    if arguments.split == "test":
        draw(results.read(), arguments.figure)


if __name__ == "__main__":
    main()
