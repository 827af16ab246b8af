"""Entities, scores and mistakes for people to read. Users' text goes through `Text`, which parses no markup."""

import re
from collections.abc import Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from ..data.corpus import Document
from ..data.segments import caption, printable, segments
from ..evaluation.counts import TypeScores
from ..evaluation.mistakes import Mistake
from ..evaluation.scoring import Scores

_ENOUGH_MENTIONS = 30
_COLOURS = ("cyan", "green", "yellow", "magenta", "bright_blue", "bright_red", "bright_cyan", "bright_green")


def _print(*texts: Text) -> None:
    Console().print(*texts, soft_wrap=True)


def _marked(text: str, name: str, colour: str) -> Text:
    """Shown as [text](Type): the markup that can be corrected in an editor and read back."""
    return Text.assemble(("[", "dim"), (printable(text), f"bold {colour}"), ("]", "dim"), (f"({_flat(name)})", colour))


def _flat(text: str) -> str:
    return printable(re.sub(r"\s+", " ", text))


def print_highlighted(record: Document, types: Sequence[str]) -> None:
    if "line" not in record and (place := caption(record)):
        _print(Text(_flat(place), "dim"))
    line = Text()
    for text, entity in segments(record):
        if entity is None:
            line.append(text)
        else:
            name = entity["entity_group"]
            line.append(_marked(text, name, _COLOURS[types.index(name) % len(_COLOURS)]))
    _print(line)


def _cells(scores: TypeScores) -> list[str]:
    shares = scores["precision"], scores["recall"], scores["f1"]
    return [*(f"{100 * share:.1f}" for share in shares), str(scores["support"])]


def print_scores(scores: Scores, title: str) -> None:
    numbers = (Column(name, justify="right", no_wrap=True) for name in ("Precision", "Recall", "F1", "Mentions"))
    table = Table(Column("Type", overflow="fold"), *numbers, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name, own in scores["per_type"].items():
        table.add_row(Text(_flat(name)), *_cells(own))
    table.add_section()
    table.add_row("All", *_cells(scores), style="bold")
    Console().print(table)
    low, high = scores["f1_interval"]
    _print(Text(f"\n{title}: {100 * scores['f1']:.1f} (95% interval {100 * low:.1f} to {100 * high:.1f})"))
    if scores["support"] < _ENOUGH_MENTIONS:
        _print(Text(f"With fewer than {_ENOUGH_MENTIONS} mentions, the true F1 may well lie outside this interval."))


def print_mistakes(mistakes: Mapping[str, Sequence[Mistake]], most: int) -> None:
    for kind, cases in mistakes.items():
        more = f" (the first {most}; see --mistakes)" if len(cases) > most > 0 else ""
        _print(Text(f"{kind.replace('_', ' ').capitalize()}: {len(cases)}{more}", "bold"))
        for case in cases[:most]:
            _print(Text(f"  {_flat(case['origin'])}", "dim"))
            for label, entity, colour in (("label ", case["gold"], "green"), ("tagged", case["predicted"], "red")):
                if entity:
                    before = case["context"][: entity["start"] - case["context_start"]]
                    after = case["context"][entity["end"] - case["context_start"] :]
                    marked = _marked(_flat(entity["word"]), entity["entity_group"], colour)
                    _print(Text.assemble(f"    {label}  {_flat(before)}", marked, _flat(after)))
        _print()
