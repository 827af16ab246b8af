"""Two files with a sentence on each line: its words in one, such as seq.in, and its tags in the other, seq.out."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from ..options import ReadOptions
from ..records import TaggedRecord
from ..report import InputError, Report
from ..source import Source
from ..tag_schemes import looks_like_tag
from ..textfile import read_text, split_lines, stream_lines

# The two files' names differ by one of these parts.
_WORDS_PARTS = ("in", "words", "word", "tokens", "tok", "sentences", "sents", "text", "texts", "src", "source")
_TAGS_PARTS = ("out", "tags", "tag", "labels", "label", "ner", "bio", "trg", "tgt", "target")
_LINES_TO_CHECK = 20


def recognises(source: Source) -> bool:
    return _holds_tags(source.path)


def read(source: Source) -> Iterator[TaggedRecord]:
    words_path = _words_of(source.path)
    if words_path is None:
        raise source.report.refuse("it holds only tags, and no file of its words is beside it, such as seq.in.")
    sentences = split_lines(read_text(words_path, source.options.encoding, source.report).rstrip())
    tag_lines = split_lines(source.text().rstrip())
    if len(sentences) != len(tag_lines):
        raise source.report.refuse(f"it has {len(tag_lines)} lines, and {words_path.name} has {len(sentences)}.")
    rows = [
        (number, sentence.split(), tags.split())
        for number, (sentence, tags) in enumerate(zip(sentences, tag_lines, strict=True), start=1)
    ]
    if all(len(tags) <= 1 for _, _, tags in rows):
        rows = _joined_sentences(rows)
    for number, words, tags in rows:
        if len(words) != len(tags):
            cause = f"it has {len(tags)} tags for the {len(words)} words in {words_path.name}."
            source.report.fault(f"line {number}", cause)
        elif words:
            yield TaggedRecord(f"line {number}", words, tags)


def tags_of(path: Path) -> Path | None:
    """Return the file with the tags of this file's words, if there is one."""
    return next((other for other in _renamed(path, _WORDS_PARTS, _TAGS_PARTS) if _holds_tags(other)), None)


def companions(path: Path) -> list[Path]:
    words_path = _words_of(path)
    if words_path is None or not _holds_tags(path):
        return []
    intents = [path.with_name("label")] if path.name == "seq.out" else []
    return [words_path, *intents]


def _words_of(path: Path) -> Path | None:
    return next(_renamed(path, _TAGS_PARTS, _WORDS_PARTS), None)


def _renamed(path: Path, old_parts: tuple[str, ...], new_parts: tuple[str, ...]) -> Iterator[Path]:
    """Yield the files that exist under this one's name with one part changed."""
    for part in re.finditer("[A-Za-z]+", path.name):
        for new in new_parts if part[0].lower() in old_parts else ():
            other = path.with_name(path.name[: part.start()] + new + path.name[part.end() :])
            if other.is_file():
                yield other


def _holds_tags(path: Path) -> bool:
    if str(path) == "-" or not path.is_file():
        return False
    try:
        lines = stream_lines(path, None, Report(str(path), is_quiet=True))
        tokens = [token for line in itertools.islice(lines, _LINES_TO_CHECK) for token in line.split()]
    except InputError:
        return False
    return "O" in tokens and len(tokens) > 2 and all(looks_like_tag(token, ReadOptions()) for token in tokens)


def _joined_sentences(rows: list[tuple[int, list[str], list[str]]]) -> list[tuple[int, list[str], list[str]]]:
    """Some pairs have one word on each line, and blank lines between the sentences."""
    sentences = []
    for _, group in itertools.groupby(rows, lambda row: bool(row[1] or row[2])):
        numbers, words, tags = zip(*group, strict=True)
        sentences.append((numbers[0], list(itertools.chain(*words)), list(itertools.chain(*tags))))
    return sentences
