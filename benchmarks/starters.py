"""How well a starter tags domains that it has not seen: from names alone, and with 1 and 5 shots."""

import argparse
import logging
import random
import statistics
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from common import RESULTS, Cell, Results, table
from domain_tasks import CROSSNER, ENGLISH, HEADLINE, MULTILINGUAL, Domain, sample_words

from hf_fewshot_ner import Example, NerPipeline
from hf_fewshot_ner.evaluation.counts import bootstrap_interval, f1
from hf_fewshot_ner.evaluation.scoring import sentence_counts
from hf_fewshot_ner.models.text_example import entity_types

# For each column: its shots, and how the types are named.
COLUMNS = {
    "names": (0, "plain"),
    "a_third_of_the_names": (0, "some"),
    "descriptions": (0, "described"),
    "1shot": (1, "plain"),
    "5shot": (5, "plain"),
    "5shot_opaque": (5, "opaque"),
}
_DRAWS = 3
_MULTILINGUAL_WORDS = 10_000
_MEANS = {"**Mean of six**": HEADLINE, "CrossNER, mean": CROSSNER, "**Mean of four**": MULTILINGUAL}


def measure(base: NerPipeline, domain: Domain, split: str, column: str, draw: int) -> Cell:
    shots, naming = COLUMNS[column]
    gold = domain.split(split)
    if domain.name in MULTILINGUAL:
        gold = sample_words(gold, _MULTILINGUAL_WORDS)
    if naming == "some":
        types = random.Random(draw).sample(list(domain.descriptions), max(len(domain.descriptions) // 3, 1))
        gold = [each.with_entities(entity for entity in each.entities if entity.type in types) for each in gold]
        tagger = base.adapt(types=types)
    elif not shots:
        tagger = base.adapt(types=domain.descriptions if naming == "described" else list(domain.descriptions))
    elif naming == "opaque":
        types = entity_types(domain.split("train") + gold)
        gold = with_opaque_names(gold, types)
        tagger = base.adapt(with_opaque_names(domain.shots(shots, draw), types))
    else:
        tagger = base.adapt(domain.shots(shots, draw))
    counts = sentence_counts(gold, tagger([example.text for example in gold]))
    return {"f1": float(f1(counts.sum(0))), "f1_interval": bootstrap_interval(counts), "counts": counts.sum(0).tolist()}


def with_opaque_names(examples: Sequence[Example], types: list[str]) -> list[Example]:
    return [
        replace(each, entities=tuple(span._replace(type=f"T{types.index(span.type)}") for span in each.entities))
        for each in examples
    ]


def draws(column: str) -> range:
    shots, naming = COLUMNS[column]
    return range(_DRAWS if shots or naming == "some" else 1)


def render(cells: dict[str, Cell], model: str) -> str:
    def show(corpora: Sequence[str], column: str) -> str:
        keys = [[f"{model} {corpus} {column} {draw}" for corpus in corpora] for draw in draws(column)]
        if not all(key in cells for own in keys for key in own):
            return ""
        means = [100 * statistics.mean(cells[key]["f1"] for key in own) for own in keys]
        if len(means) > 1:
            return f"{statistics.mean(means):.1f} ± {statistics.stdev(means):.1f}"
        if len(corpora) > 1:
            return f"{means[0]:.1f}"
        low, high = cells[keys[0][0]]["f1_interval"]
        return f"{means[0]:.1f} [{100 * low:.1f}, {100 * high:.1f}]"

    groups = _MEANS | {corpus: (corpus,) for corpus in (*ENGLISH, *MULTILINGUAL)}
    rows = [[name, *(show(corpora, column) for column in COLUMNS)] for name, corpora in groups.items()]
    return table([model, *COLUMNS], [row for row in rows if any(row[1:])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", type=Path, required=True)
    parser.add_argument("--model", default="starter", help="A starter, a checkpoint or a bare encoder.")
    parser.add_argument("--split", choices=("dev", "test"), default="test", help="Choose settings on dev.")
    parser.add_argument("--corpora", nargs="*", choices=(*ENGLISH, *MULTILINGUAL), default=ENGLISH)
    parser.add_argument("--columns", nargs="+", choices=COLUMNS, default=list(COLUMNS))
    parser.add_argument("--output", type=Path, help="Default: starters_SPLIT.json in benchmarks/results.")
    arguments = parser.parse_args()
    logging.getLogger("hf_fewshot_ner").setLevel(logging.ERROR)
    results = Results(arguments.output or RESULTS / f"starters_{arguments.split}.json")
    loaded = NerPipeline.from_pretrained(arguments.model, device="cpu")
    columns = [column for column in arguments.columns if COLUMNS[column][0] or loaded.model.head.reads_names]
    for corpus in arguments.corpora:
        base = loaded.derive(remembers=True)
        domain = Domain(arguments.data_dir, corpus)
        for column in columns:
            for draw in draws(column):
                name = f"{arguments.model} {corpus} {column} {draw}"
                results.cell(name, measure, base, domain, arguments.split, column, draw)
    print(render(results.read(), arguments.model))


if __name__ == "__main__":
    main()
