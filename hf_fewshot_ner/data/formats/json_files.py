"""JSON and JSON Lines: decode them, and find the list of records."""

import json
import logging
import re
from collections.abc import Iterable, Iterator, Sequence

from ...models.text_example import Example
from ..json_text import json_line
from ..records import Record
from ..report import BadRecord, Report, quote_all
from ..source import Rows, Source
from . import fields, layouts

logger = logging.getLogger(__name__)

# What is read is written again by recursion, which deeper values would exhaust.
MAX_NESTING = 100
_TOO_DEEP = f"the JSON is nested deeper than the limit of {MAX_NESTING} levels."
_LOOKS_LIKE_JSON = re.compile(r'\s*(\{\s*"[^"\n]*"\s*:|\[\s*(\{\s*"|\[\s*["\[]|\]\s*$|"[^"\n]*"\s*,\s*[\[{]))')
# Language models put their JSON between Markdown's fences.
_FENCE = re.compile(r"\s*```(jsonl?)?\s*")
_OUTER_FENCES = re.compile(r"\A(\s*)```(?:jsonl?)?(.*)```\s*\Z", re.DOTALL)
_SPLITS = ("train", "dev", "validation", "test")
_RECORD_LISTS = ("annotations", "examples", "commonexamples", "data", "records")


def is_json(source: Source) -> bool:
    return source.suffix == ".json" or (_looks_like_json(source) and _sample(source)[0].lstrip().startswith("["))


def is_json_lines(source: Source) -> bool:
    return source.suffix in (".jsonl", ".ndjson") or _looks_like_json(source)


def _looks_like_json(source: Source) -> bool:
    lines = _sample(source) if source.is_labelled else source.sample
    return bool(_LOOKS_LIKE_JSON.match("\n".join(lines)))


def _sample(source: Source) -> list[str]:
    return [line for line in source.sample if not _FENCE.fullmatch(line)]


def read(source: Source) -> Iterator[Record]:
    return layouts.read_values(values(source), source.options, source.report)


def read_lines(source: Source) -> Iterator[Record]:
    return layouts.read_values(line_values(source), source.options, source.report)


def values(source: Source) -> Rows:
    """Yield each record with its place. JSON Lines is often saved as .json."""
    if _starts_with_a_line_of_several(source):
        return _lines(source)
    return _documents(source)


def line_values(source: Source) -> Rows:
    """The same, where the file should be JSON Lines, but may be one indented document."""
    first = "".join(_sample(source)[:1]).strip()
    is_document = first in ("[", "{") or first.startswith("[{") or first.endswith(",")
    if is_document and not _starts_with_a_line_of_several(source):
        return _documents(source)
    return _lines(source)


def write(examples: Iterable[Example]) -> Iterator[str]:
    return (json_line(example.to_dict()) for example in examples)


def write_for_doccano(examples: Sequence[Example]) -> Iterator[str]:
    if any(example.labelled_types is not None or example.unlabelled for example in examples):
        logger.warning("doccano cannot mark words or types as unlabelled. Our own JSON Lines can.")
    return (json_line({"text": example.text, "label": example.all_entities}) for example in examples)


def _starts_with_a_line_of_several(source: Source) -> bool:
    sample = _sample(source)
    try:
        return len(sample) > 1 and _decode(sample[0], 0)[1] == len(sample[0])
    except ValueError:
        return False


def _lines(source: Source) -> Rows:
    source.report.format = "JSON Lines"
    for number, line in source.numbered_lines():
        if not line.strip() or _FENCE.fullmatch(line):
            continue
        try:
            value, end = _decode(line, 0)
            if end < len(line):
                raise json.JSONDecodeError("Extra data", line, end)
        except ValueError as error:
            source.report.fault(f"line {number}", _cause(error))
        else:
            yield f"line {number}", value


def _documents(source: Source) -> Rows:
    """jq and others write several values in a row."""
    source.report.format = "JSON"
    text = _OUTER_FENCES.sub(r"\1\2", source.text())
    records: list[object] = []
    position = 0
    while position < len(text) and not text.isspace():
        try:
            value, position = _decode(text, position)
        except ValueError as error:
            place = f"line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
            raise source.report.refuse(_cause(error), place) from None
        records += _records(value, source.report)
    return ((f"record {number}", record) for number, record in enumerate(records, start=1))


def _decode(text: str, position: int) -> tuple[object, int]:
    """Return the next value, and the position after it and any white space."""
    try:
        value, end = _DECODER.raw_decode(text, _after_space(text, position))
    except RecursionError:
        raise BadRecord(_TOO_DEEP) from None
    if text.count("[", position, end) + text.count("{", position, end) > MAX_NESTING:
        _check_nesting(value, MAX_NESTING)
    return value, _after_space(text, end)


def _after_space(text: str, position: int) -> int:
    following = _NOT_SPACE.search(text, position)
    return following.start() if following else len(text)


def _cause(error: ValueError) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return str(error)
    cause = f"not valid JSON at column {error.colno} ({error.msg.removesuffix(' at').removesuffix(' starting')})."
    if error.msg.startswith("Unterminated") or error.pos >= len(error.doc.rstrip()):
        return f"{cause} It looks cut off."
    return cause


def _check_nesting(value: object, levels: int) -> None:
    if isinstance(value, dict | list):
        if not levels:
            raise BadRecord(_TOO_DEEP)
        for item in value.values() if isinstance(value, dict) else value:
            _check_nesting(item, levels - 1)


def _records(value: object, report: Report) -> list[object]:
    """Find the records in a document: it may be one, list them, hold them under a key, or hold them as columns."""
    if isinstance(value, list):
        is_one_pair = len(value) == 2 and isinstance(value[0], str) and not isinstance(value[1], str)
        return [value] if is_one_pair else value
    if not isinstance(value, dict) or layouts.is_whole_record(value):
        return [value]
    words = fields.first(value, (*fields.WORDS, *fields.TEXT[:-1]))
    if _holds_columns(value, words):
        return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
    if words is not None:
        return [value]
    return _records_under_keys(value, report)


def _holds_columns(value: dict[str, object], words: object) -> bool:
    columns = [column for column in value.values() if isinstance(column, list)]
    if not isinstance(words, list) or len(columns) < len(value) or fields.find(value, ("tokenizedtext",)):
        return False
    has_lists = any(isinstance(item, list) for column in columns for item in column)
    return has_lists and all(len(column) == len(words) for column in columns)


def _records_under_keys(value: dict[str, object], report: Report) -> list[object]:
    lists = {
        name: item
        for name, item in value.items()
        if isinstance(item, list) and any(isinstance(part, dict | list) for part in item)
    }
    if not lists:
        if value and all(isinstance(item, dict) for item in value.values()):
            return [record for item in value.values() for record in _records(item, report)]
        return [value]
    if all(layouts.is_snips_utterance(item[0]) for item in lists.values()):  # one list for each intent
        return [utterance for item in lists.values() for utterance in item]
    names = list(lists)
    if lists.keys().isdisjoint(_SPLITS):
        names = fields.find(lists, _RECORD_LISTS) or names
    if len(names) > 1:
        raise report.refuse(
            f"it holds several lists of records ({quote_all(names)}). Save the one to read as its own file."
        )
    return lists[names[0]]


def _without_repeated_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """`json` would silently keep the last."""
    record = dict(pairs)
    if len(record) < len(pairs) and (lost := [name for name, value in pairs if record[name] != value]):
        raise BadRecord(f"the field {quote_all(lost[:1])} occurs twice in one object, with different values.")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeated_keys, strict=False)
_NOT_SPACE = re.compile(r"\S")
