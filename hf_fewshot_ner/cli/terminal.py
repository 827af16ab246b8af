"""Entities, scores and mistakes for people to read. Users' text goes through `Text`, which parses no markup."""

import re
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from ..data.corpus import Document
from ..data.segments import caption, printable, segments
from ..evaluation.report_tables import (
    ReportTable,
    diagnosis_tables,
    kind_title,
    marked_spans,
    score_table,
    summary_lines,
)
from ..evaluation.scoring import Scores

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
    colours: list[str] = []
    for text, opens, closes in segments(record):
        line.append(text, f"bold {colours[-1]}" if colours else "")
        if opens:
            colours.append(_COLOURS[types.index(opens["entity_group"]) % len(_COLOURS)])
            line.append("[", "dim")
        if closes:
            line.append("]", "dim").append(f"({_flat(closes['entity_group'])})", colours.pop())
    _print(line)


def print_table(content: ReportTable) -> None:
    words = (Column(name, overflow="fold") for name in content.header[: content.text_columns])
    numbers = (Column(name, justify="right") for name in content.header[content.text_columns :])
    table = Table(*words, *numbers, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for row in content.rows:
        table.add_row(*(Text(_flat(cell)) for cell in row))
    Console().print(table)
    _print()


def print_scores(scores: Scores, title: str) -> None:
    print_table(score_table(scores))
    for line in summary_lines(scores, title):
        _print(Text(line))


def print_diagnosis(scores: Scores, most: int) -> None:
    """Show the `most` mistakes of each kind, and the tables that say why a type is weak."""
    for kind, cases in scores["mistakes"].items():
        more = f" (the first {most}; see --mistakes)" if len(cases) > most > 0 else ""
        _print(Text(f"{kind_title(kind)}: {len(cases)}{more}", "bold"))
        for case in cases[:most]:
            _print(Text(f"  {_flat(case['origin'])}", "dim"))
            for span in marked_spans(case):
                marked = _marked(_flat(span.word), span.type, "green" if span.side == "label" else "red")
                score = "" if span.score is None else f"  (score {span.score:.2f})"
                _print(
                    Text.assemble(f"    {span.side:6}  {_flat(span.before)}", marked, _flat(span.after), (score, "dim"))
                )
        _print()
    for table in diagnosis_tables(scores):
        _print(Text(table.title, "bold"))
        print_table(table)
