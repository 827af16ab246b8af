"""What `fit` says of its stages, on the screen and in the model card."""

from collections.abc import Sequence

from ..evaluation.tables import with_interval
from ..models.checkpoint_facts import StageRecord, TrainingFacts
from .fit_evidence import Evidence

_COLUMNS = ["Stage", "Held-out F1 (95% interval)", "Mentions", "Gain", "Seconds", "Result"]


def stage_line(record: StageRecord) -> str:
    parts = [f"{record['seconds']:.0f} s", _result(record)]
    if "f1" in record:
        parts.insert(0, f"F1 {with_interval(record['f1'], record['f1_interval'])}")
    return f"{record['stage']}: {', '.join(parts)}."


def training_facts(records: Sequence[StageRecord], evidence: Evidence) -> TrainingFacts:
    summary = "There were too few labels to validate on, so a stage was kept if it usually helps."
    if evidence.trials:
        summary = (
            f"Stages were validated on {'dev data' if evidence.has_dev else 'held-out parts of the examples'}. A gain "
            "is over the best earlier stage on the same sentences, with its standard error. As far as that is unclear, "
            "a stage is kept if it usually helps. Scores are calibrated."
        )
    return {"summary": summary, "columns": _COLUMNS, "rows": list(map(_row, records)), "stages": list(records)}


def _row(record: StageRecord) -> list[str]:
    estimate = gain = ""
    if "f1" in record:
        estimate = with_interval(record["f1"], record["f1_interval"])
    if "gain" in record:
        gain = f"{100 * record['gain']:+.1f} ± {100 * record['gain_error']:.1f}"
    return [
        record["stage"],
        estimate,
        str(record.get("mentions", "")),
        gain,
        f"{record['seconds']:.0f}",
        _result(record),
    ]


def _result(record: StageRecord) -> str:
    if "skipped" in record:
        return f"skipped: {record['skipped']}"
    return "kept" if record["kept"] else "dropped"
