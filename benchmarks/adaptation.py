"""How well and how fast `adapt` learns from a few labels, beside ordinary fine-tuning."""

import argparse
import statistics
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from common import RESULTS, Cell, Results, table
from few_label_tasks import CROSSNER, SIZES, Task, all_tasks, score
from finetuning_peer import LEARNING_RATES, FineTunedTagger

from hf_fewshot_ner import Example, NerPipeline

VARIANTS = ("adapt", "long_documents", "finetuning")
_SENTENCES_PER_DOCUMENT = 100


def joined(sentences: Sequence[Example]) -> Example:
    text, spans = "", []
    for sentence in sentences:
        spans += [(start + len(text), end + len(text), name) for start, end, name in sentence.entities]
        text += sentence.text + " "
    return Example.from_text(text, spans)


def measure_adapt(base: NerPipeline, task: Task, split: str, variant: str) -> Cell:
    labelled, gold = task.labelled(), task.split(split)
    if variant == "long_documents":
        step = _SENTENCES_PER_DOCUMENT
        gold = [joined(gold[start : start + step]) for start in range(0, len(gold), step)]
    tagged = base.adapt(labelled)([example.text for example in gold])
    return score([[(each["start"], each["end"], each["entity_group"]) for each in spans] for spans in tagged], gold)


def measure_finetuning(base: NerPipeline, task: Task, learning_rate: float, split: str | None) -> Cell:
    """Also time `adapt`, so that the ratio comes from one run. Times are processor seconds, loading aside."""
    adapt_seconds = []
    for _ in range(3):
        start = time.process_time()
        base.adapt(task.labelled())
        adapt_seconds.append(time.process_time() - start)
    peer = FineTunedTagger(str(base.model.config.encoder_name), task.labelled())
    result = peer.train(learning_rate, task.split("dev")) | {"adapt_seconds": statistics.median(adapt_seconds)}
    return result | (score(peer.tag(task.split(split)), task.split(split)) if split else {})


def run_finetuning(base: NerPipeline, tasks: list[Task], split: str, results: Results) -> None:
    tuning = Task(tasks[0].data_dir, "ai", "5shot", 0)
    trials = [results.cell(f"tuning {rate}", measure_finetuning, base, tuning, rate, None) for rate in LEARNING_RATES]
    rate = max(trials, key=lambda trial: trial["dev_f1"])["learning_rate"]
    for task in tasks:
        if task.draw == 0:
            results.cell(f"finetuning {task.name}", measure_finetuning, base, task, rate, split)


def render(cells: dict[str, Cell]) -> str:
    groups: defaultdict[tuple[str, str, str], list[Cell]] = defaultdict(list)
    for name, cell in cells.items():
        if (variant := name.split()[0]) in VARIANTS:
            corpus, size, _ = name.split()[1].split("/")
            groups[variant, corpus, size].append(cell)

    def show(variant: str, corpora: Sequence[str], size: str) -> str:
        by_corpus = [groups[variant, corpus, size] for corpus in corpora]
        draws = [100 * statistics.mean(cell["f1"] for cell in draw) for draw in zip(*by_corpus, strict=False)]
        if len(draws) == 1 and len(corpora) == 1:
            low, high = by_corpus[0][0]["f1_interval"]
            return f"{draws[0]:.1f} [{100 * low:.1f}, {100 * high:.1f}]"
        spread = f" ± {statistics.stdev(draws):.1f}" if len(draws) > 1 else ""
        return f"{statistics.mean(draws):.1f}{spread}" if draws else ""

    def times(corpora: Sequence[str], size: str) -> list[str]:
        runs = [cell for corpus in corpora for cell in groups["finetuning", corpus, size]]
        if not runs:
            return [""] * 3
        ours, peer = (statistics.mean(run[key] for run in runs) for key in ("adapt_seconds", "seconds"))
        return [f"{ours:.1f}", f"{peer:.0f}", f"{peer / ours:.0f}×"]

    rows = [
        [name, size, *(show(variant, corpora, size) for variant in VARIANTS), *times(corpora, size)]
        for name, corpora in [("CrossNER mean", CROSSNER), *((corpus, (corpus,)) for corpus in SIZES)]
        for size in SIZES[corpora[0]]
    ]
    return table(["Corpus", "Labels", *VARIANTS, "adapt, s", "finetuning, s", "Ratio"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", type=Path, required=True)
    parser.add_argument("--model", help="Default: the starter checkpoint.")
    parser.add_argument("--split", choices=("dev", "test"), default="test", help="Choose settings on dev.")
    parser.add_argument("--corpora", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--variants", nargs="*", choices=VARIANTS, default=VARIANTS)
    parser.add_argument("--output", type=Path, help="Default: adaptation_SPLIT.json in benchmarks/results.")
    arguments = parser.parse_args()
    if arguments.model and not arguments.output:
        parser.error("another --model needs an --output of its own.")
    results = Results(arguments.output or RESULTS / f"adaptation_{arguments.split}.json")
    base = NerPipeline.from_pretrained(arguments.model, device="cpu")
    for corpus in arguments.corpora:
        remembering = base.derive(remembers=True)
        for task in all_tasks(arguments.data_dir, [corpus]):
            for variant in (variant for variant in arguments.variants if variant != "finetuning"):
                results.cell(f"{variant} {task.name}", measure_adapt, remembering, task, arguments.split, variant)
    if "finetuning" in arguments.variants:
        run_finetuning(base, all_tasks(arguments.data_dir, arguments.corpora), arguments.split, results)
    print(render(results.read()))


if __name__ == "__main__":
    main()
