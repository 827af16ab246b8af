"""Rasa's training data, in YAML or in its earlier Markdown."""

import json
import re
from collections.abc import Iterator

import yaml

from ..records import RawSpan, SpanRecord
from ..report import BadRecord, quote
from ..source import Source
from ..yaml_files import yaml_errors

_ENTITY = re.compile(
    r"\[(?P<text>[^\[\]]+)\]"
    r"(?:\((?P<type>[^:)]+)(?::[^)]*)?\)|(?P<json>\{[^}]*\}|\[\s*\{[^\]]*\]))"
)
_MARKDOWN_SECTION = re.compile(r"##\s*(intent|synonym|regex|lookup)\s*:")
_NOT_INTENTS = "synonyms, regexes and lookup tables skipped"


def recognises(source: Source) -> bool:
    return _is_markdown(source) or any(re.fullmatch(r"nlu:\s*(#.*)?", line) for line in source.sample)


def _is_markdown(source: Source) -> bool:
    return any(map(_MARKDOWN_SECTION.match, source.sample[:20]))


def read(source: Source) -> Iterator[SpanRecord]:
    for number, example in _markdown_examples(source) if _is_markdown(source) else _yaml_examples(source):
        try:
            yield _parse(f"line {number}", example)
        except BadRecord as error:
            source.report.fault(f"line {number}", error)


def _markdown_examples(source: Source) -> Iterator[tuple[int, str]]:
    is_in_intent = False
    for number, line in source.numbered_lines():
        if section := _MARKDOWN_SECTION.match(line):
            is_in_intent = section[1] == "intent"
            if not is_in_intent:
                source.report.note(_NOT_INTENTS)
        elif is_in_intent and line.lstrip().startswith(("-", "*", "+")):
            yield number, re.sub("<!--.*?-->", "", line.lstrip()[1:]).strip()


def _yaml_examples(source: Source) -> Iterator[tuple[int, str]]:
    """Nodes are read in place of values, since they know their lines."""
    with yaml_errors(source.report):
        root = yaml.compose(source.text(), yaml.SafeLoader)
    for item in _items(_fields(root).get("nlu")):
        fields = _fields(item)
        examples = fields.get("examples")
        if "intent" not in fields:
            source.report.note(_NOT_INTENTS)
        elif isinstance(examples, yaml.ScalarNode):
            for number, line in enumerate(examples.value.split("\n"), start=examples.start_mark.line + 2):
                if line.strip() and not line.lstrip().startswith("#"):
                    yield number, line.strip().removeprefix("-").strip()
        else:
            for example in _items(examples):
                text = _fields(example).get("text", example)
                if isinstance(text, yaml.ScalarNode):
                    yield text.start_mark.line + 1, text.value.strip()
                else:
                    source.report.fault(f"line {text.start_mark.line + 1}", "this example has no text.")


def _fields(node: yaml.Node | None) -> dict[str, yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return {key.value: value for key, value in pairs if isinstance(key, yaml.ScalarNode)}


def _items(node: yaml.Node | None) -> list[yaml.Node]:
    return node.value if isinstance(node, yaml.SequenceNode) else []


def _parse(place: str, example: str) -> SpanRecord:
    text = ""
    spans = []
    done = 0
    for match in _ENTITY.finditer(example):
        text += example[done : match.start()]
        names = [match["type"]] if match["type"] else _names(match["json"])
        spans += [RawSpan(len(text), len(text) + len(match["text"]), name) for name in names]
        text += match["text"]
        done = match.end()
    text += example[done:]
    if re.search(r'\]\(|\]\{\s*"', text):
        raise BadRecord(f"the markup in {quote(example, 60)} is unclosed or nested.")
    return SpanRecord(place, text, spans, has_label_field=bool(spans), has_exact_offsets=True)


def _names(annotation: str) -> list[str]:
    try:
        value = json.loads(annotation)
        return [str(each["entity"]) for each in (value if isinstance(value, list) else [value])]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise BadRecord(f'{quote(annotation)} is not like {{"entity": "city"}}.') from None
