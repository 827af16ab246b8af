"""What `fit` says of its stages, on the screen and in the model card."""

from collections.abc import Mapping, Sequence
from typing import Any

_COLUMNS = ["Stage", "Held-out F1 (95% interval)", "Mentions", "Gain", "Seconds", "Result"]


def _row(record: Mapping[str, Any]) -> list[str]:
    scores = [100 * score for score in (record["f1"], *record["f1_interval"])] if "f1" in record else None
    return [
        record["stage"],
        "{:.1f} ({:.1f} to {:.1f})".format(*scores) if scores else "",
        str(record.get("mentions", "")),
        f"{100 * record['gain']:+.1f} ± {100 * record['gain_error']:.1f}" if "gain" in record else "",
        f"{record['seconds']:.0f}",
        f"skipped: {record['skipped']}" if "skipped" in record else "kept" if record["kept"] else "dropped",
    ]


def stage_line(record: Mapping[str, Any]) -> str:
    name, estimate, _, _, seconds, result = _row(record)
    return f"{name}: " + ", ".join(filter(None, [estimate and f"F1 {estimate}", f"{seconds} s", result])) + "."


def card_facts(records: Sequence[Mapping[str, Any]], *, has_dev: bool) -> dict[str, Any]:
    summary = (
        f"Stages were judged on {'dev data' if has_dev else 'held-out parts of the examples'}. A gain is over the best "
        "earlier stage on the same sentences, with its standard error. As far as that is unclear, a stage is kept "
        "if it usually helps. Scores are calibrated."
    )
    return {"summary": summary, "columns": _COLUMNS, "rows": list(map(_row, records)), "stages": list(records)}
