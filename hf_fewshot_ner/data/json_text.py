"""Write JSON that every reader and terminal takes as it is."""

import json
import math
import re
from collections.abc import Mapping

# JSON allows these raw, but they drive terminals, end lines for some readers, or cannot be encoded.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def to_json(value: object, indent: int | None = None) -> str:
    text = json.dumps(_with_finite_numbers(value), ensure_ascii=False, indent=indent, default=str)
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def json_line(record: Mapping[str, object]) -> str:
    return to_json(record) + "\n"


def _with_finite_numbers(value: object) -> object:
    """JSON has no NaN or infinity, so they become null."""
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, dict):
        return {name: _with_finite_numbers(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_finite_numbers(item) for item in value]
    return value
