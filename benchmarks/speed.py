"""Time this package and its peers side by side, after checking that they agree. Leave the machine otherwise idle."""

import argparse
from functools import partial
from pathlib import Path

from common import RESULTS, Cell, Results, table
from speed_crf import measure_crf
from speed_episodes import measure_meta_step, measure_scoring

PARTS = ("crf", "meta_step", "scoring")


def render(cells: dict[str, Cell]) -> str:
    rows = []
    for name, cell in cells.items():
        times = (f"{cell[key]:.3g}" for key in ("peer_seconds", "our_seconds"))
        rows.append([name, *times, f"{cell['ratio']:.2f}×", "{:.1f} to {:.1f}".format(*cell["range"]), cell["rounds"]])
    hardware = sorted({cell["hardware"] for cell in cells.values()})
    return "\n".join([table(["Work", "Peer, s", "Ours, s", "Ratio", "Range", "Rounds"], rows), "", *hardware])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", type=Path, help="Needed by every part but crf.")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--checkpoint",
        type=Path,
        default=Path("outputs/genia_to_bionlp13cg"),
        help="For meta_step and scoring: the result of genia_to_bionlp13cg.yaml, trained for any number of steps.",
    )
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--output", type=Path, default=RESULTS / "speed.json")
    arguments = parser.parse_args()
    data, device, checkpoint = arguments.data_dir or Path(), arguments.device, arguments.checkpoint
    if set(arguments.parts) != {"crf"} and not arguments.data_dir:
        parser.error("every part but crf needs --data_dir.")
    results = Results(arguments.output, device)
    cells = {
        f"crf {work}, {tags} tags": partial(measure_crf, work, tags, device)
        for work in ("loss", "viterbi")
        for tags in (11, 37, 133)
    }
    cells |= {
        "meta_step": partial(measure_meta_step, checkpoint, data / "genia/corpus.conll.gz", device),
        "scoring": partial(measure_scoring, checkpoint, data / "bionlp13cg/test.tsv", device),
    }
    for name, measure in cells.items():
        if name.split()[0] in arguments.parts:
            results.cell(name, measure)
    print(render(results.read()))


if __name__ == "__main__":
    main()
