"""The throughput of `serve` against batch tagging, and how long `label` makes a user wait in a large text."""

import argparse
import contextlib
import http.client
import itertools
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import RESULTS, Cell, Results, compare, take_turns
from domain_tasks import Domain

from hf_fewshot_ner import NerPipeline, export_onnx
from hf_fewshot_ner.models.forwarded import Forwarded
from hf_fewshot_ner.runtime import Tagger

_CLIENTS = 16
_PASSAGES = 100_000
_ANSWERS = 40
_SECONDS_PER_ANSWER = 1


@contextlib.contextmanager
def command(*arguments: object) -> Iterator[tuple[str, int]]:
    """Give the address and the process id of one of the package's servers."""
    words = [sys.executable, "-m", "hf_fewshot_ner", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr is not None
        try:
            yield (
                next(found[1] for line in process.stderr if (found := re.search(r"http://([\d.]+:\d+)", line))),
                process.pid,
            )
        finally:
            process.kill()


def call(connection: http.client.HTTPConnection, method: str, path: str, body: object = None) -> Forwarded:
    connection.request(method, path, body and json.dumps(body).encode(), {"Content-Type": "application/json"})  # type: ignore[arg-type]
    response = connection.getresponse()
    assert response.status == 200, response.read()
    return json.loads(response.read())


def measure_serving(domain: Domain, starter: str, num_texts: int, folder: Path) -> Cell:
    """Each client sends one sentence at a time to an int8 export."""
    export_onnx(NerPipeline.from_pretrained(starter, device="cpu").adapt(domain.shots(5, 0)), folder, int8=True)
    tagger = Tagger(folder)
    texts = [example.text for example in domain.split("test")[:num_texts]]
    with command("serve", folder) as (address, _), ThreadPoolExecutor(_CLIENTS) as pool:

        def send(own: Sequence[str]) -> None:
            with contextlib.closing(http.client.HTTPConnection(address)) as connection:
                for text in own:
                    call(connection, "POST", "/", {"inputs": text})

        shares = [texts[first::_CLIENTS] for first in range(_CLIENTS)]
        calls = {"batch": lambda: tagger(texts), "served": lambda: list(pool.map(send, shares))}
        take_turns(calls, 1)
        seconds = take_turns(calls, 3)
    return compare(seconds["batch"], seconds["served"])


def measure_labelling(domain: Domain, starter: str, folder: Path) -> Cell:
    """A script accepts the guesses, far faster than a person could, so the learner is always busy."""
    sentences = itertools.cycle(example.text for example in domain.split("train"))
    lines = (f"{next(sentences).rstrip(' .')} ( {number} ) .\n" for number in range(_PASSAGES))
    (folder / "texts.txt").write_text("".join(lines), "utf-8")
    flags = "--types", ",".join(domain.descriptions), "--output", folder / "labels.jsonl", "--model", starter
    started = time.perf_counter()
    with command("label", folder / "texts.txt", *flags, "--no-browser") as (address, pid):
        connection = http.client.HTTPConnection(address)
        call(connection, "GET", "/api/state")
        cell: Cell = {"page_seconds": time.perf_counter() - started}
        while not (passage := call(connection, "GET", "/api/next")["passage"]):
            time.sleep(0.2)
        cell["first_passage_seconds"] = time.perf_counter() - started
        waits = []
        for _ in range(_ANSWERS):
            time.sleep(_SECONDS_PER_ANSWER)
            asked = time.perf_counter()
            entities = [list(entity.values()) for entity in passage["entities"]]
            call(connection, "PUT", f"/api/answers/{passage['id']}", {"entities": entities})
            passage = call(connection, "GET", "/api/next")["passage"]
            waits.append(1000 * (time.perf_counter() - asked))
        peak = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]
    return cell | {"median_ms": statistics.median(waits), "longest_ms": max(waits), "peak_GB": int(peak) / 1e6}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", type=Path, required=True)
    parser.add_argument("--starters", nargs="+", default=["starter", "starter-small"])
    parser.add_argument("--output", type=Path, default=RESULTS / "serving.json")
    arguments = parser.parse_args()
    results = Results(arguments.output)
    for starter in arguments.starters:
        with tempfile.TemporaryDirectory() as folder:
            count = 480 if starter == "starter-small" else 128
            results.cell(
                f"serve {starter}",
                measure_serving,
                Domain(arguments.data_dir, "science"),
                starter,
                count,
                Path(folder, "export"),
            )
            results.cell(
                f"label {starter}", measure_labelling, Domain(arguments.data_dir, "bc5cdr"), starter, Path(folder)
            )
    print(json.dumps(results.read(), indent=2))


if __name__ == "__main__":
    main()
