"""One file on its way in, as every format's recogniser and reader sees it."""

import functools
import itertools
from collections.abc import Iterator
from pathlib import Path

from .options import ReadOptions
from .report import Report
from .textfile import plain_suffix, stream_lines

# Records as a file has them, each with its place.
Rows = Iterator[tuple[str, object]]

# Labelled files are read whole anyway. Text to tag may come slowly down a pipe.
_LABELLED_HEAD_LINES = 2000
_RAW_HEAD_LINES = 50


class Source:
    """Its lines can be read only once, as a pipe's can, but `head` may be looked at first.

    Args:
        is_labelled: Whether labels are wanted. If not, only the texts are, and any file may be plain text.
        unit: What one document is in plain text: a line, a paragraph or the file.
    """

    def __init__(
        self, path: Path, options: ReadOptions, report: Report, *, is_labelled: bool, unit: str = "line"
    ) -> None:
        self.path = path
        self.options = options
        self.report = report
        self.is_labelled = is_labelled
        self.unit = unit
        self.suffix = plain_suffix(path)
        self._stream = stream_lines(path, options.encoding, report)

    @functools.cached_property
    def magic(self) -> bytes:
        """The first bytes of an ordinary file."""
        if str(self.path) == "-" or not self.path.is_file():
            return b""
        with self.path.open("rb") as file:
            return file.read(4)

    @functools.cached_property
    def head(self) -> list[str]:
        """The first lines, with their ends."""
        return list(itertools.islice(self._stream, _LABELLED_HEAD_LINES if self.is_labelled else _RAW_HEAD_LINES))

    @functools.cached_property
    def sample(self) -> list[str]:
        """The first lines that are not blank, without their ends."""
        return [line.rstrip("\r\n") for line in self.head if line.strip()]

    def lines(self) -> Iterator[str]:
        """Stream all the lines, with their ends."""
        return itertools.chain(self.head, self._stream)

    def numbered_lines(self) -> Iterator[tuple[int, str]]:
        """Stream all the lines, without their ends, counted from 1."""
        return enumerate((line.rstrip("\r\n") for line in self.lines()), start=1)

    def blocks(self) -> Iterator[list[tuple[int, str]]]:
        """Stream the groups of numbered lines that blank lines separate."""
        for is_filled, lines in itertools.groupby(self.numbered_lines(), lambda numbered: bool(numbered[1].strip())):
            if is_filled:
                yield list(lines)

    def text(self) -> str:
        return "".join(self.lines())
