"""Tagging CrossNER science's test text against the stock pipeline, and ONNX against PyTorch."""

import functools
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
import transformers
from common import Cell, compare, take_turns
from few_label_tasks import Task

from hf_fewshot_ner import Example, NerPipeline, OnnxNerPipeline, evaluate_tagger, export_onnx
from hf_fewshot_ner.models.encoder_precision import has_fast_bfloat16
from hf_fewshot_ner.models.forwarded import Forwarded

_BATCH_SIZES = (1, 2, 4, 8, 16, 32, 64)
_TUNING_TEXTS = 64
_STARTER_TEXTS = 120


@functools.cache
def _task(data_dir: Path, device: str) -> tuple[NerPipeline, list[Example], list[str]]:
    task = Task(data_dir, "science", "5shot", 0)
    tagger = NerPipeline.from_pretrained(device=device, precision="fp32").adapt(task.labelled())
    return tagger, task.split("test"), [example.text for example in task.split("test")]


def _afresh(tagger: NerPipeline, precision: str) -> NerPipeline:
    """A pipeline that has tokenised nothing yet, so that no round profits from an earlier one."""
    return NerPipeline(tagger.model, tagger.tokenizer, device=tagger.device, precision=precision)


def _stock(tagger: NerPipeline, texts: Sequence[str], dtype: torch.dtype) -> functools.partial[object]:
    """Return the stock pipeline on the same encoder at its best batch size. It finds nothing, which costs it least."""
    name = tagger.model.config.encoder_name
    stock: Forwarded = transformers.pipeline(
        "token-classification", name, device=tagger.device, aggregation_strategy="simple"
    )
    stock.model.config.id2label = {0: "O", 1: "B-Any"}
    with torch.no_grad():
        stock.model.classifier.bias[0] = 100
    stock.model.to(dtype)
    trials = {str(size): functools.partial(stock, texts[:_TUNING_TEXTS], batch_size=size) for size in _BATCH_SIZES}
    stock(texts[:8])
    seconds = take_turns(trials, 1)
    return functools.partial(stock, texts, batch_size=int(min(seconds, key=seconds.__getitem__)))


def measure_starters(data_dir: Path, device: str, rounds: int = 3) -> Cell:
    """Compare the starter with its own encoder, bare, and with the small starter."""
    task = Task(data_dir, "science", "5shot", 0)
    bases = {name: NerPipeline.from_pretrained(name, device=device) for name in ("starter", "starter-small")}
    bases["bare"] = NerPipeline.from_pretrained(bases["starter"].model.config.encoder_name, device=device)
    texts = [example.text for example in task.split("test")][:_STARTER_TEXTS]
    calls = {}
    for name, base in bases.items():
        tagger = base.adapt(task.labelled())
        calls[f"adapt {name}"] = functools.partial(base.adapt, task.labelled())
        for precision in ("fp32", "auto"):
            calls[f"{precision} {name}"] = functools.partial(_afresh(tagger, precision), texts)
    seconds = take_turns(calls, rounds)
    pairs = {
        "adapt, against the bare encoder": ("adapt bare", "adapt starter"),
        "tagging, against the bare encoder": ("auto bare", "auto starter"),
        "small in float32, against starter": ("fp32 starter", "fp32 starter-small"),
        "small by default, against starter": ("auto starter", "auto starter-small"),
    }
    return {"comparisons": {name: compare(seconds[peer], seconds[ours]) for name, (peer, ours) in pairs.items()}}


def measure_tagging(data_dir: Path, device: str, rounds: int = 3) -> Cell:
    tagger, _, texts = _task(data_dir, device)
    stock = _stock(tagger, texts, torch.float32)
    calls: dict[str, Callable[[], object]] = {"stock": stock, "fp32": lambda: _afresh(tagger, "fp32")(texts)}
    pairs = {"fp32": ("stock", "fp32")}
    if has_fast_bfloat16(tagger.device.type):
        calls |= {"stock bf16": _stock(tagger, texts, torch.bfloat16), "bf16": lambda: _afresh(tagger, "auto")(texts)}
        pairs |= {"bf16, stock in fp32": ("stock", "bf16"), "bf16, stock in bf16": ("stock bf16", "bf16")}
    seconds = take_turns(calls, rounds)
    comparisons = {name: compare(seconds[peer], seconds[ours]) for name, (peer, ours) in pairs.items()}
    return {"comparisons": comparisons, "stock_batch_size": stock.keywords["batch_size"]}


def measure_overhead(data_dir: Path, device: str, rounds: int = 3) -> Cell:
    """Return the share of tagging time that is spent outside the encoder's forward pass."""
    tagger, _, texts = _task(data_dir, device)
    marks: list[float] = []

    def mark(*_: object) -> None:
        if tagger.device.type == "cuda":
            torch.cuda.synchronize()
        marks.append(time.perf_counter())

    shares = []
    with tagger.model.encoder.register_forward_pre_hook(mark), tagger.model.encoder.register_forward_hook(mark):
        for _ in range(rounds):
            marks.clear()
            (total,) = take_turns({"all": lambda: _afresh(tagger, "fp32")(texts)}, 1)["all"]
            shares.append(1 - (sum(marks[1::2]) - sum(marks[::2])) / total)
    return {"share": statistics.median(shares), "range": [min(shares), max(shares)]}


def measure_precisions(data_dir: Path, device: str) -> Cell:
    """F1 does not depend on whether bf16 is native or emulated, so it can be measured on any processor."""
    tagger, gold, _ = _task(data_dir, device)
    return {"f1": {name: evaluate_tagger(_afresh(tagger, name), gold)["f1"] for name in ("fp32", "bf16")}}


def measure_onnx(data_dir: Path, rounds: int = 3) -> Cell:
    tagger, gold, _ = _task(data_dir, "cpu")
    taggers, megabytes, scores = {"pytorch": tagger}, {}, {}
    with tempfile.TemporaryDirectory() as temporary:
        for name in ("onnx", "onnx int8"):
            export_onnx(tagger, Path(temporary, name), int8=name != "onnx")
            taggers[name] = OnnxNerPipeline.from_pretrained(Path(temporary, name))
            megabytes[name] = Path(temporary, name, "encoder.onnx").stat().st_size / 1e6

    def run(name: str) -> None:
        scores[name] = evaluate_tagger(taggers[name], gold)

    seconds = take_turns({name: functools.partial(run, name) for name in taggers}, rounds)
    if scores["onnx"]["mistakes"] != scores["pytorch"]["mistakes"]:
        raise AssertionError("The float32 export gives other entities than PyTorch.")
    comparisons = {name: compare(seconds["pytorch"], seconds[name]) for name in megabytes}
    return {"comparisons": comparisons, "f1": {name: each["f1"] for name, each in scores.items()}, "MB": megabytes}
