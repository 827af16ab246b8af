"""F1, speed, latency, size and start-up of each starter in each runtime, beside the stock pipeline and spaCy."""

import argparse
import functools
import logging
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from common import RESULTS, Cell, Results, compare, table, take_turns
from deployment_peers import STOCK_START, stock_pipeline, trained_spacy
from domain_tasks import Domain

from hf_fewshot_ner import Example, NerPipeline, evaluate_tagger, export_onnx
from hf_fewshot_ner.evaluation.tables import with_interval
from hf_fewshot_ner.models.checkpoint_assembly import STARTERS
from hf_fewshot_ner.models.encoder_precision import has_fast_bfloat16
from hf_fewshot_ner.models.forwarded import Forwarded
from hf_fewshot_ner.runtime import Tagger

_STOCK = "stock pipeline"
_LONE_SENTENCES = 9
_ROUNDS = 3


@dataclass
class Contender:
    """`start` holds the arguments for Python that tag one line of standard input from cold.

    Attributes:
        same_as: A row with the same entities, whose F1 this one shares once that has been checked on the timed texts.
    """

    tag: Callable[[list[str]], Forwarded]
    folder: Path | None
    start: list[str] | None
    same_as: str | None = None


def _with_new_words(tagger: Forwarded, texts: list[str]) -> Forwarded:
    """No round may profit from the words that an earlier one has tokenised."""
    batcher = tagger._batcher if isinstance(tagger, Tagger) else tagger.word_encoder.batcher
    batcher._tokens.clear()
    return tagger(texts)


def own_contenders(starter: str, labels: Sequence[Example], folder: Path) -> Iterator[tuple[str, Contender]]:
    tagger = NerPipeline.from_pretrained(starter, device="cpu").adapt(labels)
    tagger.save_pretrained(folder / "whole")

    def command(name: str) -> list[str]:
        return ["-m", "hf_fewshot_ner", "tag", str(folder / name), "-"]

    for precision in ("fp32", "bf16") if has_fast_bfloat16("cpu") else ("fp32",):
        own = NerPipeline(tagger.model, tagger.tokenizer, device="cpu", precision=precision)
        start = [*command("whole"), "--precision", "fp32"] if precision == "fp32" else None
        yield (
            f"{starter}, PyTorch {precision}",
            Contender(functools.partial(_with_new_words, own), folder / "whole", start),
        )
    for name in ("fp32", "int8"):
        export_onnx(tagger, folder / name, int8=name == "int8")
        tag = functools.partial(_with_new_words, Tagger(folder / name))
        same_as = f"{starter}, PyTorch fp32" if name == "fp32" else None
        yield f"{starter}, export {name}", Contender(tag, folder / name, command(name), same_as)


def spacy_contender(labels: Sequence[Example], dev: Sequence[Example], folder: Path) -> Contender:
    nlp = trained_spacy(labels, dev)
    nlp.to_disk(folder)

    def tag(texts: list[str]) -> list[list[tuple[int, int, str]]]:
        return [[(span.start_char, span.end_char, span.label_) for span in doc.ents] for doc in nlp.pipe(texts)]

    return Contender(tag, folder, ["-c", f"import spacy; spacy.load({str(folder)!r})(input())"])


def measure(domain: Domain, starters: Sequence[str], split: str, num_timed: int, folder: Path) -> Cell:
    labels, gold = domain.shots(5, 0), domain.split(split)
    texts = [example.text for example in gold[:num_timed]]
    stock = stock_pipeline(texts)
    contenders = {_STOCK: Contender(stock, None, ["-c", STOCK_START])}
    for starter in starters:
        contenders.update(own_contenders(starter, labels, folder / starter))
    contenders["spaCy"] = spacy_contender(labels, domain.split("dev"), folder / "spacy")

    found: dict[str, Forwarded] = {}

    def tag_all(name: str) -> None:
        found[name] = contenders[name].tag(texts)

    latencies = {name: _latency(each, texts) for name, each in contenders.items()}  # which also warms them up
    seconds = take_turns({name: functools.partial(tag_all, name) for name in contenders}, _ROUNDS)
    words = sum(len(text.split()) for text in texts)
    rows: Cell = {}
    for name, each in contenders.items():
        row: Cell = compare(seconds[_STOCK], seconds[name]) | {
            "latency": latencies[name],
            "start": _start(each, texts[0]),
        }
        rows[name] = row | {"words_per_second": words / row["our_seconds"]}
        if each.folder:
            rows[name]["MB"] = sum(path.stat().st_size for path in each.folder.rglob("*") if path.is_file()) / 1e6
        if each.same_as:
            assert _without_scores(found[name]) == _without_scores(found[each.same_as]), f"{name} has other entities"
            rows[name]["f1"] = rows[each.same_as]["f1"]
        elif name != _STOCK:
            scores = evaluate_tagger(each.tag, gold)
            rows[name]["f1"] = [scores["f1"], scores["f1_interval"]]
    return {"rows": rows, "stock_batch_size": stock.keywords["batch_size"], "timed_words": words}


def _without_scores(results: Forwarded) -> Forwarded:
    return [[entity | {"score": 0} for entity in entities] for entities in results]


def _latency(contender: Contender, texts: list[str]) -> float:
    calls = {text: functools.partial(contender.tag, [text]) for text in texts[:_LONE_SENTENCES]}
    return statistics.median(seconds for (seconds,) in take_turns(calls, 1).values())


def _start(contender: Contender, text: str) -> float | None:
    if contender.start is None:
        return None
    command = [sys.executable, *contender.start]
    run = functools.partial(subprocess.run, command, input=text, text=True, check=True, capture_output=True)
    return take_turns({"start": run}, 1)["start"][0]


def render(cell: Cell) -> str:
    rows = []
    for name, row in cell["rows"].items():
        start = row["start"] and f"{row['start']:.1f} ({cell['rows'][_STOCK]['start'] / row['start']:.1f}×)"
        rows.append(
            [
                name,
                with_interval(*row["f1"]) if "f1" in row else "",
                "{:.1f}× ({:.1f} to {:.1f})".format(row["ratio"], *row["range"]),
                f"{row['words_per_second']:,.0f}",
                f"{1000 * row['latency']:.0f}",
                f"{row['MB']:.0f}" if "MB" in row else "",
                start or "",
            ]
        )
    return table(["Tagger", "F1", "Against stock", "Words a second", "One sentence, ms", "MB", "Start-up, s"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", type=Path, required=True)
    parser.add_argument("--starters", nargs="+", default=STARTERS)
    parser.add_argument("--split", choices=("dev", "test"), default="test", help="Choose settings on dev.")
    parser.add_argument("--timed_sentences", type=int, default=64)
    parser.add_argument("--output", type=Path, default=RESULTS / "deployment.json")
    arguments = parser.parse_args()
    logging.getLogger("hf_fewshot_ner").setLevel(logging.ERROR)
    settings = Domain(arguments.data_dir, "science"), arguments.starters, arguments.split, arguments.timed_sentences
    with tempfile.TemporaryDirectory() as folder:
        print(render(Results(arguments.output).cell("deployment", measure, *settings, Path(folder))))


if __name__ == "__main__":
    main()
