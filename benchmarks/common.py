"""What the benchmarks share: a file of results that survives a kill, timing, and Markdown tables."""

import json
import os
import platform
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any  # noqa: TID251

from accelerate import PartialState
from tabulate import tabulate

from hf_fewshot_ner.models.checkpoint_atomic import atomic_file

# One measurement, as JSON holds it. Each benchmark has its own fields.
Cell = dict[str, Any]

RESULTS = Path(__file__).parent / "results"
CONFIGS = Path(__file__).parent.parent / "recipes" / "configs"
DOCS = Path(__file__).parent.parent / "docs"


def hardware(device: str = "cpu") -> str:
    import torch

    from hf_fewshot_ner.models.encoder_precision import has_fast_bfloat16

    info = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.+)", info.read_text()) if info.is_file() else []
    name = torch.cuda.get_device_name(device) if device.startswith("cuda") else next(iter(names), platform.processor())
    bf16 = "with" if has_fast_bfloat16(torch.device(device).type) else "without"
    return (
        f"{name} {bf16} bf16, {torch.get_num_threads()} of {os.cpu_count()} cores, "
        f"torch {version('torch')}, transformers {version('transformers')}"
    )


class Results:
    """Named cells in a JSON file. A finished cell is not run again; delete it, or the file, to measure afresh."""

    def __init__(self, path: Path, device: str | None = "cpu") -> None:
        """With no device, it is the one that Accelerate chooses."""
        self.path, self.device = path, device
        if cells := self.read():
            print(
                f"Keeping the {len(cells)} results in {path}. To measure afresh, pass another --output.",
                file=sys.stderr,
            )

    def read(self) -> dict[str, Cell]:
        return json.loads(self.path.read_text("utf-8")) if self.path.is_file() else {}

    def cell(self, name: str, measure: Callable[..., Cell], *args: object, **kwargs: object) -> Cell:
        if name not in self.read():
            result = measure(*args, **kwargs) | {"hardware": hardware(self.device or str(PartialState().device))}
            cells = self.read() | {name: result}
            with atomic_file(self.path) as file:
                rows = (f"{json.dumps(key)}: {json.dumps(cell, default=float)}" for key, cell in sorted(cells.items()))
                file.write("{\n" + ",\n".join(rows) + "\n}\n")
        return self.read()[name]


def take_turns(calls: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, list[float]]:
    """Time the calls in turns, so that a slow spell of the machine hits them all."""
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            start = time.perf_counter()
            call()
            seconds[name].append(time.perf_counter() - start)
    return seconds


def compare(peer: list[float], ours: list[float]) -> Cell:
    """Return the ratio of the medians, and the lowest and highest ratio within one round."""
    ratios = [theirs / own for theirs, own in zip(peer, ours, strict=True)]
    medians = {"peer_seconds": statistics.median(peer), "our_seconds": statistics.median(ours)}
    return medians | {
        "ratio": medians["peer_seconds"] / medians["our_seconds"],
        "range": [min(ratios), max(ratios)],
        "rounds": len(ratios),
    }


def table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    return tabulate(rows, list(header), tablefmt="github", disable_numparse=True)
