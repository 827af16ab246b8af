"""Find a record's fields under the names that labelling tools give them."""

import ast
import functools
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeGuard

from ..report import BadRecord, quote, quote_all

# A record as JSON, a table or Arrow gives it. Nothing is known of its values until they are checked.
Fields = Mapping[str, object]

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
    "necoarselit",
)
SPANS = (
    "entities",
    "spans",
    "label",
    "labels",
    "annotations",
    "annotation",
    "ents",
    "ner",
    "mentions",
    "namedentities",
)
START = ("start", "startoffset", "begin", "startchar", "charstart", "startpos", "startindex", "startidx", "beginoffset")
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


def find(names: Iterable[str], wanted: Iterable[str]) -> list[str]:
    """Return the names that are wanted, in the order of preference."""
    by_plain_name = {normalize(str(name)): name for name in names}
    return [by_plain_name[name] for name in wanted if name in by_plain_name]


def first(record: Fields, wanted: Iterable[str]) -> object:
    return next((record[name] for name in find(record, wanted) if record[name] is not None), None)


def chosen(record: Fields, column: str) -> object:
    """Return the field that the user named."""
    return record[column] if column in record else first(record, [normalize(column)])


def text_field(names: Iterable[str], column: str | None) -> str | None:
    """Return the name of the field with the text to tag."""
    wanted = [normalize(column)] if column else (*TEXT, *WORDS[:3])
    return next(iter(find(names, wanted)), None)


def no_text_cause(names: Iterable[str], column: str | None) -> str:
    wanted = f"no field {column!r}" if column else "no text"
    return f"{wanted} among {quote_all(names)}. Name the text's field with --text-column."


def is_flat_list(value: object) -> TypeGuard[Sequence[object]]:
    return isinstance(value, list | tuple) and not any(isinstance(item, list | tuple | Mapping) for item in value)


def objects(values: object, what: str) -> list[Fields]:
    """Check that the values are a list of objects, or none."""
    if values is None:
        return []
    if not isinstance(values, list) or not all(isinstance(value, Mapping) for value in values):
        raise BadRecord(f"{what} should be a list of objects.")
    return values


def naming_annotators(record: Fields) -> list[str]:
    """Return the fields that may hold an annotator's name or address."""
    has_labels = any(isinstance(record[name], list) for name in find(record, SPANS))
    is_export = has_labels or bool(find(record, (*_ANNOTATORS, "inputhash")))
    return find(record, _ANNOTATORS + _ANNOTATORS_IN_EXPORTS * is_export)


def decode_cell(value: object) -> object:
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


def offset(value: object) -> int:
    if isinstance(value, bool) or not re.fullmatch(r"-?[0-9]{1,18}([.,]0+)?", str(value).strip()):
        raise BadRecord(f"the offset {quote(value)} is not a whole number.")
    return int(re.split("[.,]", str(value))[0])
