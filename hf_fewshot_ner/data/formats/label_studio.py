"""Label Studio's full JSON export, and its pre-annotations."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeGuard

from ...models.text_example import Example
from ..json_text import to_json
from ..options import ReadOptions
from ..records import SpanRecord
from ..report import BadRecord, Report, quote_all
from . import fields
from .entities import parse_entities
from .fields import Fields

logger = logging.getLogger(__name__)

_LABELS = ("labels", "hypertextlabels")


def is_task(value: object) -> TypeGuard[Fields]:
    return isinstance(value, Mapping) and isinstance(value.get("data"), Mapping)


def read_task(
    place: str, task: Fields, options: ReadOptions, report: Report, *, use_predictions: bool
) -> Iterator[SpanRecord]:
    """Predictions are read only from a file that has no annotations at all."""
    listed = task.get("predictions") if use_predictions else task.get("annotations") or task.get("completions")
    versions = fields.objects(listed, "a Label Studio task's annotations")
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
    for result in fields.objects(chosen.get("result"), "a Label Studio annotation's result"):
        value = result.get("value")
        is_entity = isinstance(value, Mapping) and (result.get("type") == "labels" or bool(fields.find(value, _LABELS)))
        if (
            not isinstance(value, Mapping)
            or not is_entity
            or options.label_column not in (None, result.get("from_name"))
        ):
            report.note("relations, choices and comments skipped")
            continue
        # Label Studio keeps the score on a span that a person has since corrected, but changes its origin.
        has_score = result.get("score", value.get("score")) is not None
        is_predicted = use_predictions or (has_score and result.get("origin") != "prediction-changed")
        spans += [span._replace(is_predicted=is_predicted) for span in parse_entities([value], "").spans]
        targets.add(str(result.get("to_name")))
    yield SpanRecord(place, task_text(task, targets, options), spans)


def task_text(task: Fields, targets: set[str], options: ReadOptions) -> str:
    """`targets` are the fields that the task's labels point to."""
    data = task["data"]
    assert isinstance(data, Mapping)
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


def write(examples: Sequence[Example]) -> Iterator[str]:
    """Tasks whose spans are predictions, for a person to accept or correct."""
    if any(example.labelled_types is not None or example.unlabelled for example in examples):
        logger.warning("Label Studio cannot mark words or types as unlabelled. JSON Lines can.")
    yield "["
    for index, example in enumerate(examples):
        results = []
        for number, (start, end, name) in enumerate(example.all_entities):
            value = {"start": start, "end": end, "text": example.text[start:end], "labels": [name]}
            result = {"id": f"span{number}", "from_name": "label", "to_name": "text", "type": "labels", "value": value}
            results.append(result)
        task = {"data": {"text": example.text}, "predictions": [{"model_version": "hf_fewshot_ner", "result": results}]}
        yield "," * bool(index) + "\n" + to_json(task)
    yield "\n]\n"


def labelling_config(types: Sequence[str]) -> str:
    from xml.sax.saxutils import quoteattr  # which imports urllib, and so would slow every start

    labels = [f"    <Label value={quoteattr(name)}/>" for name in types]
    text = '  <Text name="text" value="$text"/>'
    return "\n".join(["<View>", '  <Labels name="label" toName="text">', *labels, "  </Labels>", text, "</View>\n"])
