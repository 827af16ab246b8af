"""Find a record's fields under the names that labelling tools give them, and read spans out of them."""

import ast
import functools
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ..records import RawSpan
from ..report import BadRecord, quote

TEXT = ("text", "sentence", "content", "document", "fulltext", "body", "utterance", "data")
WORDS = ("tokens", "words", "tokenizedtext", "token", "word")
TAGS = (
    "nertags",
    "tags",
    "nertag",
    "tag",
    "ner",
    "labels",
    "label",
    "biotags",
    "bio",
    "iobtags",
    "iob",
    "entity",
    "ne",
)
SPANS = ("entities", "spans", "label", "labels", "annotations", "annotation", "ents", "ner", "mentions")
START = ("start", "startoffset", "begin", "startchar", "charstart", "startpos", "startindex", "startidx")
END = ("end", "endoffset", "stop", "endchar", "charend", "endpos", "endindex", "endidx")
TYPE = ("entitygroup", "label", "labels", "type", "entitytype", "tag", "class", "category", "entity")
QUOTE = ("text", "word", "mention", "surface", "spantext", "entitytext", "span")

_ANNOTATORS = (
    "annotator",
    "annotators",
    "annotatorid",
    "annotatorname",
    "annotatoremail",
    "annotationapprover",
    "completedby",
    "reviewer",
)
# In a labelling tool's export these hold annotators' names too. Anywhere else they are the user's data.
_ANNOTATORS_IN_EXPORTS = (
    "user",
    "username",
    "sessionid",
    "comments",
    "createdby",
    "updatedby",
    "annotations",
    "drafts",
)


@functools.lru_cache(maxsize=4096)
def normalize(name: str) -> str:
    """Compare field names without regard to case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.replace("#", "id")).lower()


def find(names: Iterable[Any], wanted: Iterable[str]) -> list[Any]:
    """Return the names that are wanted, in the order of preference."""
    by_plain_name = {normalize(str(name)): name for name in names}
    return [by_plain_name[name] for name in wanted if name in by_plain_name]


def first(record: Mapping[str, Any], wanted: Iterable[str]) -> Any:
    return next((record[name] for name in find(record, wanted) if record[name] is not None), None)


def naming_annotators(record: Mapping[str, Any]) -> list[Any]:
    """Return the fields that may hold an annotator's name or address."""
    has_labels = any(isinstance(record[name], list) for name in find(record, SPANS))
    is_export = has_labels or bool(find(record, (*_ANNOTATORS, "inputhash")))
    return find(record, _ANNOTATORS + _ANNOTATORS_IN_EXPORTS * is_export)


def decode_cell(value: Any) -> Any:
    """Read a list that a table holds as text, in JSON's, Python's or NumPy's notation."""
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{")):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        pass
    # NumPy leaves out the commas, and Python would join the strings that are left side by side.
    with_commas = re.sub(
        r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d+)(\s+(?=['"\d-]))?""",
        lambda match: match[1] + ("," if match[2] else ""),
        value,
    )
    try:
        return ast.literal_eval(with_commas.strip())
    except (ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
        raise BadRecord("a cell starts like a list but is not one. It may be cut off.") from None


def is_span(value: Any) -> bool:
    if isinstance(value, Mapping):
        return bool(find(value, START) and find(value, TYPE))
    return (
        isinstance(value, list | tuple) and len(value) in (3, 4) and sum(isinstance(part, int) for part in value) == 2
    )


def parse_spans(values: Any) -> list[RawSpan]:
    # datasets stores a list of objects as an object of lists.
    if isinstance(values, Mapping) and values and all(isinstance(column, list) for column in values.values()):
        if (inner := first(values, SPANS)) is not None and not find(values, START):
            return parse_spans(inner)
        if len({len(column) for column in values.values()}) == 1:
            values = [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]
    if not isinstance(values, list | tuple):
        raise BadRecord(f"the labels should be a list of spans, not {quote(values)}.")
    return [span for value in values for span in _parse_span(value)]


def _parse_span(value: Any) -> list[RawSpan]:
    quoted = score = None
    if isinstance(value, Mapping):
        start, end, names = first(value, START), first(value, END), first(value, TYPE)
        quoted, score = first(value, QUOTE), first(value, ("score", "confidence"))
    elif isinstance(value, list | tuple) and len(value) in (3, 4):
        is_type_first = isinstance(value[0], str) and isinstance(value[2], int)
        start, end, names = (value[1], value[2], value[0]) if is_type_first else value[:3]
        if is_type_first and len(value) == 4:  # [text, start, end, type]
            quoted, names = value[0], value[3]
    else:
        raise BadRecord(f"{quote(value)} is not a span. Expected [start, end, type], or an object with those fields.")
    if start is None or end is None or names is None or names == []:
        raise BadRecord("a span lacks its start, its end or its type.")
    names = names if isinstance(names, list) else [names]
    if not all(isinstance(name, str) for name in names):
        raise BadRecord(f"the span {quote(start)}-{quote(end)} has {quote(names[0])} as its type, which is not a name.")
    return [
        RawSpan(offset(start), offset(end), name, quoted if isinstance(quoted, str) else None, score is not None)
        for name in names
    ]


def offset(value: Any) -> int:
    if isinstance(value, bool) or not re.fullmatch(r"-?[0-9]{1,18}([.,]0+)?", str(value).strip()):
        raise BadRecord(f"the offset {quote(value)} is not a whole number.")
    return int(re.split("[.,]", str(value))[0])
