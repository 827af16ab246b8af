"""A tagger's scores and mistakes as one HTML page that needs no script and no network."""

from collections.abc import Iterator

from ..evaluation.mistakes import Mistake
from ..evaluation.report_tables import diagnosis_tables, kind_title, marked_spans, score_table, summary_lines
from ..evaluation.scoring import Scores
from .tagged_page import TEMPLATES


def render_evaluation(scores: Scores) -> Iterator[str]:
    mistakes = {}
    for kind, cases in scores["mistakes"].items():
        surest_first = sorted(cases, key=_score, reverse=True)
        mistakes[kind_title(kind)] = [(case["origin"], marked_spans(case)) for case in surest_first]
    return TEMPLATES.get_template("evaluation.html").generate(
        summary=summary_lines(scores, "F1"), tables=[score_table(scores), *diagnosis_tables(scores)], mistakes=mistakes
    )


def _score(case: Mistake) -> float:
    return case["predicted"].get("score", 0.0) if case["predicted"] else 0.0
