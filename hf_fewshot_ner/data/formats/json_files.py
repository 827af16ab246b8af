"""JSON and JSON Lines: decode them, and find the list of records."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ..report import BadRecord, Report, quote_all
from ..textfile import split_lines
from . import fields

MAX_NESTING = 100
LOOKS_LIKE_JSON = re.compile(r'\s*(\{\s*"[^"\n]*"\s*:|\[\s*(\{\s*"|\[\s*["\[]|\]\s*$))')
_TOO_DEEP = f"the JSON is nested deeper than the limit of {MAX_NESTING} levels."
_SPLITS = ("train", "dev", "validation", "test")


def json_values(text: str, report: Report, *, is_lines: bool) -> Iterator[tuple[str, Any]]:
    """Yield each record with its place. Either kind of file is often saved under the other's suffix."""
    lines = split_lines(text)
    filled = [line.strip() for line in lines if line.strip()]
    is_indented = bool(filled) and (filled[0] in ("[", "{", "[{") or filled[0].endswith(","))
    starts_with_record = len(filled) > 1 and is_whole_value(filled[0])
    if starts_with_record or (is_lines and not is_indented and not text.lstrip().startswith("[{")):
        report.format = "JSON Lines"
        yield from json_lines(lines, report)
        return
    report.format = "JSON"
    for number, record in enumerate(
        (record for value in _documents(text, report) for record in _records(value, report)), start=1
    ):
        yield f"record {number}", record


def json_lines(lines: Iterable[str], report: Report) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(lines, start=1):
        if line.strip():
            try:
                yield f"line {number}", parse_line(line)
            except BadRecord as error:
                report.fault(f"line {number}", error)


def parse_line(line: str) -> Any:
    try:
        value = _DECODER.decode(line)
    except json.JSONDecodeError as error:
        raise BadRecord(_describe(error)) from None
    except RecursionError:
        raise BadRecord(_TOO_DEEP) from None
    except ValueError as error:
        raise BadRecord(str(error)) from None
    if line.count("[") + line.count("{") > MAX_NESTING:
        _check_nesting(value)
    return value


def is_whole_value(line: str) -> bool:
    try:
        parse_line(line)
    except BadRecord:
        return False
    return True


def _documents(text: str, report: Report) -> Iterator[Any]:
    """Yield the file's top-level values; jq and others write several in a row."""
    position = 0
    while following := _NOT_SPACE.search(text, position):
        try:
            value, position = _DECODER.raw_decode(text, following.start())
            _check_nesting(value)
        except json.JSONDecodeError as error:
            raise report.refuse(_describe(error), f"line {error.lineno}") from None
        except RecursionError:
            raise report.refuse(_TOO_DEEP) from None
        except ValueError as error:
            raise report.refuse(str(error)) from None
        yield value


def _describe(error: json.JSONDecodeError) -> str:
    is_cut_off = error.msg.startswith("Unterminated") or error.pos >= len(error.doc.rstrip())
    return (
        f"not valid JSON at column {error.colno} ({error.msg.removesuffix(' at').removesuffix(' starting')})."
        + " It looks cut off." * is_cut_off
    )


def _check_nesting(value: Any) -> None:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        containers = [
            item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)
        ]
        if not containers:
            return
        level = [child for container in containers for child in container]
    raise BadRecord(_TOO_DEEP)


def _records(value: Any, report: Report) -> list[Any]:
    if isinstance(value, list):
        return [value] if len(value) == 2 and isinstance(value[0], str) and not isinstance(value[1], str) else value
    if (
        not isinstance(value, dict)
        or "paragraphs" in value
        or "support" in value
        or isinstance(value.get("data"), dict)
    ):
        return [value]
    words = fields.first(value, (*fields.WORDS, *fields.TEXT[:-1]))
    is_columns = isinstance(words, list) and all(
        isinstance(column, list) and len(column) == len(words) for column in value.values()
    )
    if (
        is_columns
        and any(isinstance(item, list) for column in value.values() for item in column)
        and not fields.find(value, ("tokenizedtext",))
    ):
        return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
    if words is not None:
        return [value]
    lists = [
        name
        for name, item in value.items()
        if isinstance(item, list) and any(isinstance(part, dict | list) for part in item)
    ]
    lists = (
        lists
        if set(lists) & set(_SPLITS)
        else fields.find(lists, ("annotations", "examples", "data", "records")) or lists
    )
    if len(lists) > 1:
        raise report.refuse(
            f"it holds several lists of records ({quote_all(lists)}). Save the one to read as its own file."
        )
    if not lists and value and all(isinstance(item, dict) for item in value.values()):
        return [record for item in value.values() for record in _records(item, report)]
    return value[lists[0]] if lists else [value]


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs) and (lost := [name for name, value in pairs if record[name] != value]):
        raise BadRecord(f"the field {quote_all(lost[:1])} occurs twice in one object, with different values.")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeated_keys, strict=False)
_NOT_SPACE = re.compile(r"\S")
