"""The tables of an evaluation, for the terminal and for the page alike."""

from typing import NamedTuple

from .counts import TypeScores
from .mistakes import MISTAKE_KINDS, Mistake, main_fault
from .scoring import Scores

_SHARES = ["Precision", "Recall", "F1"]
_ENOUGH_MENTIONS = 30


class ReportTable(NamedTuple):
    """The first `text_columns` hold words, and the others numbers."""

    title: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1


class MarkedSpan(NamedTuple):
    """One side of a mistake, in its context."""

    side: str
    before: str
    word: str
    type: str
    score: float | None
    after: str


def score_table(scores: Scores) -> ReportTable:
    rows = [[name, *_shares(own), str(own["support"])] for name, own in [*scores["per_type"].items(), ("All", scores)]]
    return ReportTable("Scores", ["Type", *_SHARES, "Mentions"], rows)


def diagnosis_tables(scores: Scores) -> list[ReportTable]:
    """Return those that have a row."""
    errors = [[name, main_fault(own), *map(str, own.values())] for name, own in scores["errors"].items()]
    confused = [[pair["gold"], pair["predicted"], str(pair["count"])] for pair in scores["confusions"]]
    thresholds = [[f"{row['threshold']:g}", *_shares(row)] for row in scores["by_threshold"]]
    tables = [
        ReportTable("Mistakes by type", ["Type", "Mostly", *map(kind_title, MISTAKE_KINDS)], errors, 2),
        ReportTable("Confused types", ["Label", "Tagged as", "Times"], confused, 2),
        ReportTable("By threshold", ["Threshold", *_SHARES], thresholds),
    ]
    return [table for table in tables if table.rows]


def summary_lines(scores: Scores, title: str) -> list[str]:
    low, high = scores["f1_interval"]
    lines = [f"{title}: {100 * scores['f1']:.1f} (95% interval {100 * low:.1f} to {100 * high:.1f})"]
    if "inner_recall" in scores:
        lines.append(f"Recall of inner mentions: {100 * scores['inner_recall']:.1f}")
    if scores["support"] < _ENOUGH_MENTIONS:
        lines.append(f"With fewer than {_ENOUGH_MENTIONS} mentions, the true F1 may well lie outside this interval.")
    return lines


def kind_title(kind: str) -> str:
    return kind.replace("_", " ").capitalize()


def marked_spans(case: Mistake) -> list[MarkedSpan]:
    spans = []
    score = case["predicted"].get("score") if case["predicted"] else None
    for side, entity, own_score in (("label", case["gold"], None), ("tagged", case["predicted"], score)):
        if entity:
            before = case["context"][: entity["start"] - case["context_start"]]
            after = case["context"][entity["end"] - case["context_start"] :]
            spans.append(MarkedSpan(side, before, entity["word"], entity["entity_group"], own_score, after))
    return spans


def _shares(scores: TypeScores) -> list[str]:
    return [f"{100 * share:.1f}" for share in (scores["precision"], scores["recall"], scores["f1"])]
