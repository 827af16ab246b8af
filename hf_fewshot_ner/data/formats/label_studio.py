"""Label Studio's full JSON export, and its pre-annotations."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..options import ReadOptions
from ..records import SpanRecord
from ..report import BadRecord, Report, quote_all
from . import fields

_LABELS = ("labels", "hypertextlabels")


def is_task(value: Any) -> bool:
    return isinstance(value, Mapping) and isinstance(value.get("data"), Mapping)


def read_task(
    place: str, task: Mapping[str, Any], options: ReadOptions, report: Report, *, use_predictions: bool
) -> Iterator[SpanRecord]:
    """Predictions are read only from a file that has no annotations at all."""
    versions = _objects(
        task.get("predictions") if use_predictions else task.get("annotations") or task.get("completions")
    )
    finished = [version for version in versions if not version.get("was_cancelled") and not version.get("skipped")]
    if not finished:
        report.note(f"records left out as {'cancelled' if versions else 'not yet labelled'}", place)
        return
    if len(finished) > 1:
        report.note(
            "records with several annotators' versions, of which the ground truth or else the latest is kept", place
        )
    chosen = max(
        reversed(finished),
        key=lambda version: (bool(version.get("ground_truth")), str(version.get("updated_at") or "")),
    )
    spans, targets = [], set()
    for result in _objects(chosen.get("result")):
        value: Any = result.get("value")
        is_entity = isinstance(value, Mapping) and (result.get("type") == "labels" or bool(fields.find(value, _LABELS)))
        if not is_entity or options.label_column not in (None, result.get("from_name")):
            report.note("relations, choices and comments skipped")
            continue
        # Label Studio keeps the score on a span that a person has since corrected, but changes its origin.
        has_score = result.get("score", value.get("score")) is not None
        is_predicted = use_predictions or (has_score and result.get("origin") != "prediction-changed")
        spans += [span._replace(is_predicted=is_predicted) for span in fields.parse_spans([value])]
        targets.add(str(result.get("to_name")))
    yield SpanRecord(place, task_text(task["data"], targets, options), spans)


def _objects(values: Any) -> list[Mapping[str, Any]]:
    if values is not None and not (isinstance(values, list) and all(isinstance(value, Mapping) for value in values)):
        raise BadRecord("a Label Studio task's annotations and results should be lists of objects.")
    return values or []


def task_text(data: Mapping[str, Any], targets: set[str], options: ReadOptions) -> str:
    strings = [name for name, value in data.items() if isinstance(value, str)]
    if options.text_column:
        names = [name for name in strings if name == options.text_column]
    else:
        names = [name for name in strings if name in targets] or fields.find(strings, fields.TEXT)[:1] or strings
    if len(names) != 1:
        raise BadRecord(
            f"cannot tell which of the data fields {quote_all(data)} is the text. Name it with --text-column."
        )
    return data[names[0]]
