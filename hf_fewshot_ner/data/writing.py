"""Write examples as JSON Lines, CoNLL, or pre-annotations for Label Studio or doccano."""

import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any
from xml.sax.saxutils import quoteattr

from ..models.example import Example
from ..models.words import cut_words, split_words
from .report import InputError, quote

logger = logging.getLogger(__name__)

# JSON allows these raw, but they drive terminals, end lines for some readers, or cannot be encoded.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CONLL_WORD = re.compile(r'(?!-DOCSTART-|"")[^\s\ufeff\ud800-\udfff]+')


def to_json(value: Any, indent: int | None = None) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=indent, default=str)
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def json_line(record: Mapping[str, Any]) -> str:
    return to_json(record) + "\n"


def to_jsonl(examples: Sequence[Example]) -> Iterator[str]:
    return (json_line(example.to_dict()) for example in examples)


def to_conll(examples: Sequence[Example], scheme: str = "IOB2") -> Iterator[str]:
    """One word and its tag on each line. CoNLL cannot hold the text's spacing."""
    if any(example.labelled_types is not None for example in examples):
        logger.warning("CoNLL cannot say that a record is labelled for only some types. JSON Lines can.")
    if empty := sum(not example.words for example in examples):
        logger.warning("Records with no words, which CoNLL cannot hold: %d", empty)
    for example in map(_with_conll_words, examples):
        if name := next((entity.type for entity in example.entities if re.search("[\t\r\n]", entity.type)), None):
            raise InputError(f"{example.origin}: CoNLL cannot hold the type {quote(name)}. Use --rename OLD=NEW.")
        try:
            tags = example.tags(scheme)
        except ValueError as error:
            raise InputError(f"{example.origin}: {error}") from None
        for span in example.unlabelled:
            for index in range(*example.word_range(*span)):
                tags[index] = "-" if tags[index] == "O" else tags[index]
        if tags:
            yield "".join(f"{word}\t{tag}\n" for word, tag in zip(example.word_strings, tags, strict=True)) + "\n"


def _with_conll_words(example: Example) -> Example:
    """Cut words that would not survive on a line, and those with an entity's edge inside."""
    edges = {edge for entity in example.entities for edge in entity[:2]}
    words: list[tuple[int, int]] = []
    for start, end in example.words:
        word = example.text[start:end]
        pieces = [(0, len(word))] if _CONLL_WORD.fullmatch(word) else split_words(word)
        words += [(start + left, start + right) for left, right in pieces]
    return replace(example, words=cut_words(words, edges))


def to_label_studio(examples: Sequence[Example]) -> Iterator[str]:
    """Tasks whose spans are predictions, for a person to accept or correct."""
    if any(example.labelled_types is not None or example.unlabelled for example in examples):
        logger.warning("Label Studio cannot mark words or types as unlabelled. JSON Lines can.")
    yield "["
    for index, example in enumerate(examples):
        results = [
            {
                "id": f"span{number}",
                "from_name": "label",
                "to_name": "text",
                "type": "labels",
                "value": {"start": start, "end": end, "text": example.text[start:end], "labels": [name]},
            }
            for number, (start, end, name) in enumerate(example.entities)
        ]
        task = {"data": {"text": example.text}, "predictions": [{"model_version": "hf_fewshot_ner", "result": results}]}
        yield "," * bool(index) + "\n" + to_json(task)
    yield "\n]\n"


def to_doccano(examples: Sequence[Example]) -> Iterator[str]:
    if any(example.labelled_types is not None or example.unlabelled for example in examples):
        logger.warning("doccano cannot mark words or types as unlabelled. Our own JSON Lines can.")
    return (json_line({"text": example.text, "label": example.entities}) for example in examples)


def label_studio_config(types: Sequence[str]) -> str:
    labels = [f"    <Label value={quoteattr(name)}/>" for name in types]
    text = '  <Text name="text" value="$text"/>'
    return "\n".join(["<View>", '  <Labels name="label" toName="text">', *labels, "  </Labels>", text, "</View>\n"])
