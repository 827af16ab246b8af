"""Text to tag, with no labels and no fields."""

import itertools

from ..source import Rows, Source

TEXT_UNITS = ("line", "paragraph", "file")


def recognises(source: Source) -> bool:
    return not source.is_labelled


def read_texts(source: Source) -> Rows:
    origin = {} if str(source.path) == "-" else {"source": str(source.path)}
    if source.unit == "file":
        yield "", origin | {"text": source.text()}
        return

    def document_key(numbered: tuple[int, str]) -> int:
        """Lines in a row with the same key are one document, and 0 is none."""
        number, line = numbered
        if not line.strip():
            return 0
        return number if source.unit == "line" else 1

    for key, group in itertools.groupby(enumerate(source.lines(), start=1), document_key):
        if key:
            numbers, lines = zip(*group, strict=True)
            yield f"line {numbers[0]}", {**origin, "line": numbers[0], "text": "".join(lines).rstrip("\r\n")}
