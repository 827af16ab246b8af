"""Read the entities out of a record's field of labels: as spans with offsets, or as strings without."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..records import RawSpan, RawString
from ..report import BadRecord, quote
from ..strings import occurs
from . import fields

_RANGE = ("span", "offsets", "offset", "position", "range", "indices", "loc")
_STRING = (*fields.QUOTE, "name", "entityname", "value", "string", "phrase", "term", "entity")
_TYPED_STRING = re.compile(r"\s*([^:|;\n]+?)\s*:\s+(\S.*?)\s*", re.DOTALL)


class Entities(NamedTuple):
    spans: list[RawSpan]
    strings: list[RawString]


def is_span(value: object) -> bool:
    if isinstance(value, Mapping):
        return bool(fields.find(value, fields.START) and fields.find(value, fields.TYPE))
    if not isinstance(value, list | tuple):
        return False
    return len(value) in (3, 4) and sum(isinstance(part, int) for part in value) == 2


def parse_entities(labels: object, text: str) -> Entities:
    """The text shows which of two strings is the mention, and which the type."""
    entities = Entities([], [])
    for item in _items(labels, text):
        if item in ([], {}):  # GLiNER's way to have no entity
            continue
        if isinstance(item, Mapping) and "points" in item:
            entities.spans.extend(_dataturks_spans(item))
        elif strings := _strings(item, text):
            entities.strings.extend(strings)
        else:
            entities.spans.extend(_spans(item))
    return entities


def _items(labels: object, text: str) -> Sequence[object]:
    if isinstance(labels, list | tuple):
        return labels
    if isinstance(labels, str) and (pairs := _typed_strings(labels)):
        return pairs
    if not isinstance(labels, Mapping):
        raise BadRecord(f"the labels should be a list of spans, not {quote(labels)}.")
    if fields.find(labels, fields.START):
        return _as_rows(labels)
    if isinstance(inner := fields.first(labels, fields.SPANS), list) and not fields.find(labels, _STRING):
        return inner
    if fields.find(labels, _STRING[:-1]) and fields.find(labels, fields.TYPE[:-1]):
        return _as_rows(labels)
    return [item for key, value in labels.items() for item in _by_key(str(key), value, text)]


def _as_rows(columns: Mapping[str, object]) -> Sequence[object]:
    """datasets stores a list of objects as an object of lists."""
    lists = [column for column in columns.values() if isinstance(column, list)]
    if len(lists) < len(columns) or len(set(map(len, lists))) > 1:
        return [columns]
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def _by_key(key: str, value: object, text: str) -> list[object]:
    """Read {"City": ["Oslo"]}, {"City": [[3, 7]]} or {"Oslo": "City"}."""
    if isinstance(value, str):
        return [[value, key]] if value.strip() else []
    if value is None:
        return []
    if not isinstance(value, list):
        raise BadRecord(f"the labels under {quote(key)} should be a list, not {quote(value)}.")
    items: list[object] = []
    for item in value:
        if isinstance(item, Mapping):
            items.append({"entity_group": key, **item})
        elif isinstance(item, list):
            items.append([*item, key])
        else:
            items.append({"entity_group": key, "text": str(item)})
    return items


def _typed_strings(cell: str) -> list[object]:
    """Read "City: Oslo | Person: Ann"."""
    matches = [_TYPED_STRING.fullmatch(part) for part in re.split(r"[|;\n]", cell) if part.strip()]
    if not all(matches):
        return []
    return [[match[2], match[1]] for match in matches if match]


def _strings(item: object, text: str) -> list[RawString]:
    """Return nothing for an item that has offsets."""
    if isinstance(item, str) and (match := _TYPED_STRING.fullmatch(item)):
        item = [match[2], match[1]]
    if isinstance(item, list | tuple) and len(item) == 2 and all(isinstance(part, str) for part in item):
        string, name = item
        if occurs(name, text) and not occurs(string, text):
            string, name = name, string
        return [RawString(string, name)]
    if not isinstance(item, Mapping) or _range(item) != (None, None):
        return []
    type_keys = [key for key in fields.find(item, fields.TYPE) if item[key] is not None][:1]
    strings = [item[key] for key in fields.find(item, _STRING) if key not in type_keys and isinstance(item[key], str)]
    if not (type_keys and strings):
        return []
    return [RawString(strings[0], name) for name in _names(item[type_keys[0]], quote(strings[0]))]


def _range(item: Mapping[str, object]) -> tuple[object, object]:
    pair = fields.first(item, _RANGE)
    if isinstance(pair, list | tuple) and len(pair) == 2:
        return pair[0], pair[1]
    if isinstance(pair, Mapping):
        item = pair
    start, end = fields.first(item, (*fields.START, "offset")), fields.first(item, fields.END)
    length = fields.first(item, ("length",))
    if end is None and start is not None and length is not None:
        end = fields.offset(start) + fields.offset(length)
    return start, end


def _spans(item: object) -> list[RawSpan]:
    quoted = score = None
    if isinstance(item, Mapping):
        start, end = _range(item)
        names = fields.first(item, fields.TYPE)
        quoted, score = fields.first(item, fields.QUOTE), fields.first(item, ("score", "confidence"))
    elif isinstance(item, list | tuple) and len(item) in (3, 4):
        if not (isinstance(item[0], str) and isinstance(item[2], int)):
            start, end, names = item[:3]
        elif len(item) == 3:
            names, start, end = item
        else:
            quoted, start, end, names = item
    else:
        raise BadRecord(f"{quote(item)} is not a span. Expected [start, end, type], or an object with those fields.")
    if start is None or end is None or names is None or names == []:
        raise BadRecord("an entity needs its type, and either its start and end or its text.")
    quoted = quoted if isinstance(quoted, str) else None
    return [
        RawSpan(fields.offset(start), fields.offset(end), name, quoted, is_predicted=score is not None)
        for name in _names(names, f"{quote(start)}-{quote(end)}")
    ]


def _names(value: object, span: str) -> list[str]:
    names = value if isinstance(value, list) else [value]
    for name in names:
        if not isinstance(name, str):
            raise BadRecord(f"the span {span} has {quote(name)} as its type, which is not a name.")
    return list(map(str, names))


def _dataturks_spans(item: Mapping[str, object]) -> list[RawSpan]:
    """Its ends are those of the last character."""
    points = item["points"]
    if not isinstance(points, list) or not all(isinstance(point, Mapping) for point in points):
        raise BadRecord("the points of an annotation should be a list of objects.")
    spans = [span for point in points for span in _spans({**point, "label": item.get("label")})]
    return [span._replace(end=span.end + 1) for span in spans]
