"""How near `distill` brings the small starter to a teacher that `adapt` made from 100 labelled sentences."""

import argparse
import logging
import random
import time
from pathlib import Path

from common import RESULTS, Cell, Results, table
from domain_tasks import Domain, sample_words

from hf_fewshot_ner import NerPipeline, distill, evaluate_tagger
from hf_fewshot_ner.evaluation.tables import with_interval

CORPORA = ("scierc", "bc5cdr", "mit_restaurant")
_LABELLED = 100
_MOST_RAW = 3000
_TEST_WORDS = 15_000
_TAGGERS = ("teacher", "small starter, adapted", "student")


def measure(domain: Domain, split: str, minutes: float) -> Cell:
    train = random.Random(0).sample(domain.split("train"), len(domain.split("train")))
    gold = sample_words(domain.split(split), _TEST_WORDS)
    scored_texts = {example.text for example in gold}
    labels = train[:_LABELLED]
    raw = [example.text for example in train[_LABELLED:] if example.text not in scored_texts][:_MOST_RAW]
    teacher, small = (
        NerPipeline.from_pretrained(name, device="cpu").adapt(labels) for name in ("starter", "starter-small")
    )
    started = time.monotonic()
    student = distill(teacher, raw, labels, minutes=minutes)
    cell: Cell = {"minutes": (time.monotonic() - started) / 60, "report": student.model.config.facts["training"]}
    for name, tagger in zip(_TAGGERS, (teacher, small, student), strict=True):
        scores = evaluate_tagger(tagger, gold)
        cell[name] = [scores["f1"], scores["f1_interval"]]
    return cell


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", type=Path, required=True)
    parser.add_argument("--split", choices=("dev", "test"), default="test", help="Choose settings on dev.")
    parser.add_argument("--corpora", nargs="*", choices=CORPORA, default=CORPORA)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--output", type=Path, help="Default: distilling_SPLIT.json in benchmarks/results.")
    arguments = parser.parse_args()
    logging.getLogger("hf_fewshot_ner").setLevel(logging.ERROR)
    results = Results(arguments.output or RESULTS / f"distilling_{arguments.split}.json")
    for corpus in arguments.corpora:
        results.cell(corpus, measure, Domain(arguments.data_dir, corpus), arguments.split, arguments.minutes)
    rows = []
    for corpus, cell in results.read().items():
        scores = (with_interval(*cell[name]) for name in _TAGGERS)
        rows.append([corpus, *scores, f"{100 * cell['report']['agreement']:.1f}", f"{cell['minutes']:.1f}"])
    print(table(["Corpus", *_TAGGERS, "Agreement", "Minutes"], rows))


if __name__ == "__main__":
    main()
