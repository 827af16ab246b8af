"""Entities, scores and mistakes for people to read. Users' text goes through `Text`, which parses no markup."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from .messages import printable
from .segments import caption, segments

_ENOUGH_MENTIONS = 30
_COLOURS = ("cyan", "green", "yellow", "magenta", "bright_blue", "bright_red", "bright_cyan", "bright_green")


def _print(*texts: Text) -> None:
    Console().print(*texts, soft_wrap=True)


def _marked(text: str, name: str, colour: str) -> Text:
    """Shown as [text](Type): the markup that can be corrected in an editor and read back."""
    return Text.assemble(("[", "dim"), (printable(text), f"bold {colour}"), ("]", "dim"), (f"({_flat(name)})", colour))


def _flat(text: str) -> str:
    return printable(re.sub(r"\s+", " ", text))


def print_highlighted(record: Mapping[str, Any], types: Sequence[str]) -> None:
    if "line" not in record and (place := caption(record)):
        _print(Text(_flat(place), "dim"))
    line = Text()
    for text, entity in segments(record):
        text = text.replace("\r\n", "\n")
        if entity is None:
            line.append(printable(text))
        else:
            name = entity["entity_group"]
            line.append(_marked(text, name, _COLOURS[types.index(name) % len(_COLOURS)]))
    _print(line)


def print_scores(scores: Mapping[str, Any], title: str) -> None:
    numbers = (Column(name, justify="right", no_wrap=True) for name in ("Precision", "Recall", "F1", "Mentions"))
    table = Table(Column("Type", overflow="fold"), *numbers, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name, row in [*scores["per_type"].items(), (None, scores)]:
        if name is None:
            table.add_section()
        percentages = (f"{100 * row[key]:.1f}" for key in ("precision", "recall", "f1"))
        table.add_row(Text(_flat(name or "All")), *percentages, str(row["support"]), style=None if name else "bold")
    Console().print(table)
    low, high = scores["f1_interval"]
    _print(Text(f"\n{title}: {100 * scores['f1']:.1f} (95% interval {100 * low:.1f} to {100 * high:.1f})"))
    if scores["support"] < _ENOUGH_MENTIONS:
        _print(Text(f"With fewer than {_ENOUGH_MENTIONS} mentions, the true F1 may well lie outside this interval."))


def print_mistakes(mistakes: Mapping[str, Sequence[Mapping[str, Any]]], most: int) -> None:
    for kind, cases in mistakes.items():
        more = f" (the first {most}; see --mistakes)" if len(cases) > most > 0 else ""
        _print(Text(f"{kind.replace('_', ' ').capitalize()}: {len(cases)}{more}", "bold"))
        for case in cases[:most]:
            _print(Text(f"  {_flat(case['origin'])}", "dim"))
            for label, key, colour in (("label ", "gold", "green"), ("tagged", "predicted", "red")):
                if entity := case[key]:
                    before = case["context"][: entity["start"] - case["context_start"]]
                    after = case["context"][entity["end"] - case["context_start"] :]
                    marked = _marked(_flat(entity["word"]), entity["entity_group"], colour)
                    _print(Text.assemble(f"    {label}  {_flat(before)}", marked, _flat(after)))
        _print()
