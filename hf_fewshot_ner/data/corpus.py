"""Stream the documents to tag from files, folders or standard input. Imports no torch."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NotRequired, TypedDict, cast

from ..models.text_example import TaggedEntity
from .folders import folder_files, is_folder_of_files
from .formats import fields
from .formats.label_studio import is_task, task_text
from .formats.registry import find_format
from .options import ReadOptions
from .report import BadRecord, InputError, Report, quote, raise_faults
from .source import Source
from .textfile import MAX_RECORD_CHARACTERS

logger = logging.getLogger(__name__)


class Document(TypedDict):
    """A text to tag. It also has whatever other fields its record had."""

    text: str
    entities: NotRequired[list[TaggedEntity]]


@dataclass(frozen=True)
class Corpus:
    """Iterating gives each document as a record with a `text`, and whatever other fields it had.

    Attributes:
        options: Its `format`, `text_column` and `encoding` are used, and are detected if they are None.
        unit: What one document is in plain text. Default: a line, but in a folder a whole file.
        skip_bad: Leave out faulty records of the named files. Faults in a folder's files are always logged and skipped.
        is_excluded: Tells the files in a folder that are output, not input.
    """

    sources: Sequence[Path]
    options: ReadOptions = field(default_factory=ReadOptions)
    unit: str | None = None
    skip_bad: bool = False
    is_excluded: Callable[[Path], bool] = lambda path: False

    @property
    def is_stream(self) -> bool:
        """Whether a source can be read only once, as a pipe can."""
        return any(str(source) == "-" or not (source.is_file() or source.is_dir()) for source in self.sources)

    def check(self) -> int | None:
        """Read everything once, to report faults before a model loads. Return the count, or None for a stream."""
        self.check_sources()
        if self.is_stream:
            return None
        count = sum(1 for _ in self._documents(is_quiet=False, stops_at_once=False))
        if not count:
            raise InputError(f"{', '.join(map(str, self.sources))}: there is no text to tag.")
        return count

    def check_sources(self) -> None:
        for source in self.sources:
            if str(source) != "-" and not source.exists():
                raise InputError(f"{source}: no such file or folder.")

    def documents(self) -> Iterator[Document]:
        """Stream the documents in one pass that also reports what it skips."""
        self.check_sources()
        return self._documents(is_quiet=False, stops_at_once=True)

    def texts(self) -> Iterator[str]:
        return (document["text"] for document in self.documents())

    def __iter__(self) -> Iterator[Document]:
        return self._documents(is_quiet=not self.is_stream, stops_at_once=True)

    def _documents(self, *, is_quiet: bool, stops_at_once: bool) -> Iterator[Document]:
        faults = []
        for source in self.sources:
            report = Report(str(source), is_quiet=is_quiet)
            is_folder = is_folder_of_files(source)
            for document in self._read_folder(source, report) if is_folder else self._read(source, report, False):
                if stops_at_once and not self.skip_bad:
                    raise_faults(report.faults)
                yield document
            faults += report.faults
            for fault in report.faults if self.skip_bad else ():
                report.note("bad records skipped", fault)
            report.log_notes()
        if not self.skip_bad:
            raise_faults(faults)

    def _read_folder(self, folder: Path, report: Report) -> Iterator[Document]:
        for file in folder_files(folder, report):
            if file.suffix == ".ann" or self.is_excluded(file):
                report.note("files skipped as not data", file.name)
                continue
            own, count = Report(str(file), is_quiet=report.is_quiet), 0
            try:
                if file.exists() and not (file.is_file() or file.is_dir()):
                    raise own.refuse("this is not a regular file.")
                for document in self._read(file, own, True):
                    count += 1
                    yield document
            except (InputError, OSError) as error:
                own.faults.append(f"{error} {'The rest of the file' if count else 'The file'} is unreadable.")
            for fault in own.faults:
                report.note("unreadable files and records skipped")
                if not report.is_quiet:
                    logger.warning("Skipped: %s", fault)
            report.absorb(own)

    def _read(self, path: Path, report: Report, is_in_folder: bool) -> Iterator[Document]:
        names_source = is_in_folder or len(self.sources) > 1
        unit = self.unit or ("file" if is_in_folder else "line")
        source = Source(path, self.options, report, is_labelled=False, unit=unit)
        for place, value in find_format(source).texts(source):
            try:
                document = self._document(value, report)
            except BadRecord as error:
                report.fault(place, error)
            else:
                if names_source:
                    document.setdefault("source", str(path))
                yield cast(Document, document)

    def _document(self, value: object, report: Report) -> dict[str, object]:
        column = self.options.text_column
        if isinstance(value, str):
            value = {column or "text": value}
        if is_task(value):
            return {name: value[name] for name in ("id",) if name in value} | {
                "text": task_text(value, set(), self.options)
            }
        if not isinstance(value, Mapping):
            raise BadRecord(f"a record should be an object with a text, not {quote(value)}.")
        if (text_field := fields.text_field(value, column)) is None:
            raise BadRecord(fields.no_text_cause(value, column))
        text = value[text_field]
        if isinstance(text, list) and all(isinstance(word, str) for word in text):
            text = " ".join(text)
        if not isinstance(text, str):
            raise BadRecord(f"the field {quote(text_field)} holds {quote(text)}, which is not text.")
        if len(text) > MAX_RECORD_CHARACTERS:
            raise BadRecord(f"the text is longer than the limit of {MAX_RECORD_CHARACTERS:,} characters.")
        private = fields.naming_annotators(value)
        for name in private:
            report.note(f"records whose field {quote(name)} is left out, as it may name an annotator")
        # The output's own two fields would overwrite these.
        renamed = {name: f"input_{name}" for name in ("text", "entities") if name != text_field}
        dropped = [*private, text_field] if value[text_field] is text else private
        others = {str(renamed.get(name, name)): item for name, item in value.items() if name not in dropped}
        return others | {"text": text}
