"""The comparison's tables and its plot, from the saved cells."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import Cell, table

from hf_fewshot_ner.evaluation.counts import paired_difference
from hf_fewshot_ner.evaluation.plots import plot


def finished(grid: Cell, folder: Path) -> Iterator[tuple[str, str, Cell]]:
    """Yield a table's name, a scenario and its cells by row, wherever there are any."""
    for name, settings in grid["tables"].items():
        for scenario in (Path(each).stem for each in settings["scenarios"]):
            paths = {row: folder / name / scenario / f"{row}.json" for row in settings["rows"]}
            if cells := {row: json.loads(path.read_text("utf-8")) for row, path in paths.items() if path.is_file()}:
                yield name, scenario, cells


def difference(cell: Cell, reference: Cell | None, shots: str) -> str:
    if reference is None or cell is reference or cell["settings"]["data"] != reference["settings"]["data"]:
        return ""
    mean, half_width = paired_difference(cell["counts"][shots], reference["counts"][shots])
    return f"{100 * mean:+.1f} ± {100 * half_width:.1f}"


def render(grid: Cell, folder: Path) -> str:
    return "\n\n".join(f"### {title}\n\n{content}" for title, content in tables(grid, folder).items())


def tables(grid: Cell, folder: Path) -> dict[str, str]:
    sections = {}
    for name, scenario, cells in finished(grid, folder):
        reference, columns = grid["tables"][name]["reference"], list(next(iter(cells.values()))["scores"])
        rows = []
        for row, cell in cells.items():
            scores = [cell["scores"][shots] for shots in columns]
            episodes = sum(map(len, cell["counts"].values()))
            rows.append(
                [
                    row,
                    *(f"{100 * score['f1']:.1f} ± {100 * score['ci95']:.1f}" for score in scores),
                    " / ".join(f"{100 * score['micro_f1']:.1f}" for score in scores),
                    *(difference(cell, cells.get(reference), shots) for shots in columns),
                    f"{cell['train_seconds'] / 60:.1f}",
                    f"{1000 * cell['test_seconds'] / episodes:.0f}",
                ]
            )
        shots = [column.split("_")[1].replace("shot", "-shot") for column in columns]
        differences = (f"{each} less {reference}" for each in shots)
        header = ["Method", *shots, "Micro F1", *differences, "Training, min", "Episode, ms"]
        sections[f"{name}: {scenario}"] = table(header, rows)
    return sections


def draw(grid: Cell, folder: Path, path: Path) -> None:
    panels = [(name, scenario, cells) for name, scenario, cells in finished(grid, folder) if len(cells) > 1]
    if not panels:
        return
    with plot(path, min(len(panels), 2), (len(panels) + 1) // 2) as every_axes:
        for axes, (name, scenario, cells) in zip(every_axes, panels, strict=False):
            columns = list(next(iter(cells.values()))["scores"])
            height = 0.8 / len(columns)
            for index, shots in enumerate(columns):
                f1, errors = 100 * np.array(
                    [[cell["scores"][shots][key] for cell in cells.values()] for key in ("f1", "ci95")]
                )
                axes.barh(
                    np.arange(len(cells)) + index * height, f1, height, xerr=errors, label=shots.replace("_", " ")
                )
            axes.set_yticks(np.arange(len(cells)) + 0.4 - height / 2, list(cells))
            axes.invert_yaxis()
            axes.margins(x=0.4)  # room for the legend
            axes.set(title=f"{name}: {scenario}", xlabel="Mean episode F1")
        for axes in every_axes[len(panels) :]:
            axes.set_visible(False)
