"""How time and memory grow with the input, and what the worst-shaped inputs cost. Runs the real commands, on Unix."""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from common import RESULTS, Cell, Results

from hf_fewshot_ner import Entity, Example, read_examples
from hf_fewshot_ner.data.formats import conll, json_files
from hf_fewshot_ner.data.reading import SAMPLE_FILE

_SMALL, _LARGE = 2000, 20_000
_ROUNDS = 3
# A process starts with its parent's peak memory, so a small one stands between.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def command(*arguments: object) -> dict[str, float]:
    """Return the command's processor seconds and its peak memory."""
    with tempfile.TemporaryFile("w+") as log:
        words = [sys.executable, "-c", _LAUNCHER, sys.executable, "-m", "hf_fewshot_ner", *map(str, arguments)]
        result = subprocess.run(words, stdout=subprocess.PIPE, stderr=log, text=True)
        if result.returncode:
            log.seek(0)
            raise RuntimeError(log.read())
    seconds, peak = map(float, result.stdout.split())
    return {"seconds": seconds, "MB": peak / (1e6 if sys.platform == "darwin" else 1e3)}


def sentences(count: int) -> list[Example]:
    """The bundled sample, with a number in each sentence so that no two are encoded as one."""
    drawn = random.Random(0).choices(read_examples(SAMPLE_FILE), k=count)
    return [Example.from_text(f"{each.text[:-1]} ({index}).", _inside(each)) for index, each in enumerate(drawn)]


def _inside(example: Example) -> list[Entity]:
    return [entity for entity in example.entities if entity.end < len(example.text)]


def write(path: Path, text: str) -> Path:
    path.write_text(text, "utf-8")
    return path


def measure_reading(folder: Path, writer: Callable[[list[Example]], Iterable[str]]) -> Cell:
    files = [write(folder / f"read{count}.txt", "".join(writer(sentences(count)))) for count in (_SMALL, _LARGE)]
    ratios = []
    for _ in range(_ROUNDS):
        seconds = []
        for file in files:
            start = time.process_time()
            read_examples(file)
            seconds.append(time.process_time() - start)
        ratios.append(seconds[1] / seconds[0])
    return {"ratio": statistics.median(ratios), "range": [min(ratios), max(ratios)], "large_seconds": seconds[1]}


def measure_tagging(folder: Path, tagger: Path) -> Cell:
    """The time for one record is that of starting up, and is taken off both sizes."""
    start_up, small, large = (
        command(
            "tag", tagger, write(folder / "in.jsonl", "".join(json_files.write(sentences(count)))), "-o", folder / "out"
        )
        for count in (1, _SMALL, _LARGE)
    )
    ratio = (large["seconds"] - start_up["seconds"]) / (small["seconds"] - start_up["seconds"])
    return {"ratio": ratio, "start_up": start_up, "small": small, "large": large}


def measure_one_line(folder: Path, tagger: Path) -> Cell:
    words = " ".join(each.text for each in sentences(_LARGE // 2)).split()
    return command("tag", tagger, write(folder / "line.txt", " ".join(words))) | {"words": len(words)}


def measure_no_blank_lines(folder: Path, encoder: str) -> Cell:
    text = "".join(conll.write(sentences(_SMALL))).replace("\n\n", "\n")
    file = write(folder / "unbroken.conll", text)
    return command("adapt", file, "--model", encoder, "-o", folder / "unbroken") | {"words": text.count("\n")}


def measure_long_word(folder: Path, tagger: Path) -> Cell:
    return command("tag", tagger, write(folder / "word.txt", "ab" * 50_000))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default="starter-small")
    parser.add_argument("--output", type=Path, default=RESULTS / "scaling.json")
    arguments = parser.parse_args()
    results = Results(arguments.output)
    with tempfile.TemporaryDirectory() as temporary:
        folder, tagger = Path(temporary), Path(temporary, "tagger")
        command("adapt", SAMPLE_FILE, "--model", arguments.encoder, "--folds", 0, "-o", tagger)
        export = folder / "export"
        command("export", tagger, "--int8", "-o", export)
        results.cell("tag a 100,000-character word with an export", measure_long_word, folder, export)
        results.cell("adapt on CoNLL with no blank lines", measure_no_blank_lines, folder, arguments.encoder)
        results.cell("read JSON Lines", measure_reading, folder, json_files.write)
        results.cell("read CoNLL", measure_reading, folder, conll.write)
        results.cell("tag JSON Lines with an export", measure_tagging, folder, export)
        results.cell("tag one long line with an export", measure_one_line, folder, export)
    for name, cell in results.read().items():
        print(f"{name}: {json.dumps(cell)}")


if __name__ == "__main__":
    main()
