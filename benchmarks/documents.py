"""Whole documents: what layouts cost, what a list of terms gains, and nested entities."""

import argparse
import logging
import random
import statistics
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path

from common import RESULTS, Cell, Results, compare, take_turns
from domain_tasks import Domain, sample_words

from hf_fewshot_ner import Example, NerPipeline, evaluate_tagger, fit, read_examples

_SENTENCES_PER_DOCUMENT = 5
_FIELDS = ("Summary", "Details", "Comment", "Remark", "Notes")
_LAYOUT_WORDS = 4000
_TEST_WORDS = 15_000
_NESTED_LABELS = 200
_MANY_TERMS = 100_000


def laid_out(sentences: Sequence[Example], before: Callable[[int], str], after: str, head: str = "") -> Example:
    text, entities = head, []
    for number, sentence in enumerate(sentences):
        text += before(number)
        entities += [(start + len(text), end + len(text), name) for start, end, name in sentence.entities]
        text += sentence.text + after
    return Example.from_text(text, entities)


def wrapped(sentences: Sequence[Example]) -> Example:
    prose = laid_out(sentences, lambda _: "", " ")
    lines = textwrap.wrap(prose.text, 72, break_long_words=False, break_on_hyphens=False)
    assert " ".join(lines) == prose.text.rstrip(), "the offsets would move"
    return Example.from_text("\n".join(lines), prose.entities)


LAYOUTS: dict[str, Callable[[Sequence[Example]], Example]] = {
    "wrapped prose": wrapped,
    "list": lambda sentences: laid_out(sentences, lambda _: "- ", "\n"),
    "form": lambda sentences: laid_out(sentences, lambda number: f"{_FIELDS[number]}: ", "\n"),
    "table": lambda sentences: laid_out(
        sentences, lambda row: f"| {row + 1} | ", " |\n", "| No. | Text |\n|---|---|\n"
    ),
}


def scored(tagger: NerPipeline, gold: Sequence[Example]) -> Cell:
    scores: Cell = dict(evaluate_tagger(tagger, gold))
    return {
        name: scores[name] for name in ("f1", "f1_interval", "precision", "recall", "inner_recall") if name in scores
    }


def measure_layouts(base: NerPipeline, data_dir: Path, corpus: str) -> Cell:
    domain = Domain(data_dir, corpus)
    tagger = base.adapt(domain.shots(5, 0))
    gold = sample_words(domain.split("dev"), _LAYOUT_WORDS)
    groups = [gold[start : start + _SENTENCES_PER_DOCUMENT] for start in range(0, len(gold), _SENTENCES_PER_DOCUMENT)]
    return {"one by one": scored(tagger, gold)} | {
        name: scored(tagger, list(map(layout, groups))) for name, layout in LAYOUTS.items()
    }


def measure_list(base: NerPipeline, data_dir: Path, split: str, minutes: float) -> Cell:
    """The text is BC5CDR's training file, and each list a random half of a type's distinct mentions in it."""
    domain = Domain(data_dir, "bc5cdr")
    train, gold = domain.split("train"), sample_words(domain.split(split), _TEST_WORDS)
    terms = {}
    for name in domain.descriptions:
        mentions = {each.text[start:end] for each in train for start, end, own in each.entities if own == name}
        terms[name] = random.Random(0).sample(sorted(mentions), len(mentions) // 2)
    types = {name: {"terms": own} for name, own in terms.items()}
    fitted = fit(types=types, unlabeled=[each.text for each in train], model=base, minutes=minutes)
    return {
        "terms": sum(map(len, terms.values())),
        "list alone": scored(base.adapt(types={name: own | {"only": True} for name, own in types.items()}), gold),
        "names alone": scored(base.adapt(types=list(types)), gold),
        "adapt": scored(base.adapt(types=types), gold),
        "fit": scored(fitted, gold),
    }


def measure_many_terms(base: NerPipeline, data_dir: Path) -> Cell:
    """The terms are made of the training file's own words, so most words of the text start one."""
    domain = Domain(data_dir, "bc5cdr")
    words = sorted({word for each in domain.split("train") for word in each.word_strings if word.isalpha()})
    rng = random.Random(0)
    terms = [" ".join(rng.choices(words, k=rng.randint(2, 4))) for _ in range(_MANY_TERMS)]
    plain, listed = (base.adapt(types={"chemical": own, "disease": None}) for own in (None, {"terms": terms}))
    texts = [each.text for each in sample_words(domain.split("dev"), 2000)]
    listed(texts[0])
    seconds = take_turns({"plain": lambda: plain(texts), "listed": lambda: listed(texts)}, 5)
    return compare(seconds["listed"], seconds["plain"])


def measure_nested(base: NerPipeline, data_dir: Path, corpus: str, split: str) -> Cell:
    """Neither corpus has a training file, so the labels are drawn from its dev file."""
    folder = data_dir / "domains" / "unseen" / corpus
    files = {
        name: read_examples(folder / f"{name}.jsonl.gz", nested="keep", span_end="exclusive") for name in {"dev", split}
    }
    shuffled = random.Random(0).sample(files["dev"], len(files["dev"]))
    draws = [shuffled[start : start + _NESTED_LABELS] for start in range(0, 3 * _NESTED_LABELS, _NESTED_LABELS)]
    gold = (
        sample_words(files["test"], _TEST_WORDS)
        if split == "test"
        else sample_words(shuffled[3 * _NESTED_LABELS :], 6000)
    )
    runs: dict[str, list[Cell]] = {"flat": [], "nested": []}
    for labels in draws if split == "test" else draws[:1]:
        nested = base.adapt(labels)
        flat = nested.derive(nested.model.with_context(nested.entity_types, nested.model.context))  # type: ignore[arg-type]
        runs["nested"].append(scored(nested, gold))
        runs["flat"].append(scored(flat, gold))
    summary: Cell = {"inner_mentions": sum(len(each.inner_entities) for each in gold)}
    for name, own in runs.items():
        summary[name] = {key: [run[key] for run in own] for key in ("f1", "inner_recall")}
    return summary


def render(cell: Cell) -> str:
    def shown(scores: object) -> str:
        if not isinstance(scores, dict):
            return str(scores)
        if "f1_interval" in scores:
            return "{:.1f} [{:.1f}, {:.1f}]".format(*(100 * value for value in (scores["f1"], *scores["f1_interval"])))
        spreads = {key: statistics.stdev(values) if len(values) > 1 else 0 for key, values in scores.items()}
        return ", ".join(f"{key} {100 * statistics.mean(scores[key]):.1f} ± {100 * spreads[key]:.1f}" for key in scores)

    return "\n".join(f"  {name}: {shown(scores)}" for name, scores in cell.items())


def main() -> None:
    parts = ("layouts", "list", "many_terms", "genia_nested", "germeval14")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", type=Path, required=True)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--model", help="Default: starter, and starter-multilingual for germeval14.")
    parser.add_argument("--split", choices=("dev", "test"), default="test", help="Layouts always use dev sentences.")
    parser.add_argument("--minutes", type=float, default=20, help="For fit.")
    parser.add_argument("--output", type=Path, help="Default: documents_SPLIT.json in benchmarks/results.")
    arguments = parser.parse_args()
    logging.getLogger("hf_fewshot_ner").setLevel(logging.ERROR)
    results = Results(arguments.output or RESULTS / f"documents_{arguments.split}.json")
    data = arguments.data_dir
    for part in arguments.parts:
        model = arguments.model or ("starter-multilingual" if part == "germeval14" else "starter")
        base = NerPipeline.from_pretrained(model, device="cpu").derive(remembers=part != "many_terms")
        if part == "layouts":
            for corpus in ("ai", "literature", "bc5cdr"):
                results.cell(f"{model} layouts {corpus}", measure_layouts, base, data, corpus)
        elif part == "list":
            results.cell(f"{model} list", measure_list, base, data, arguments.split, arguments.minutes)
        elif part == "many_terms":
            results.cell(f"{model} many_terms", measure_many_terms, base, data)
        else:
            results.cell(f"{model} {part}", measure_nested, base, data, part, arguments.split)
    for name, cell in results.read().items():
        print(f"{name}\n{render(cell)}")


if __name__ == "__main__":
    main()
