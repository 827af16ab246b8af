"""`read_examples`: any labelled file, folder or dataset in, checked Examples out."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeGuard, cast

from ..models.forwarded import Forwarded
from ..models.text_example import MAX_TYPES, Example, count_mentions
from ..models.text_sentences import text_key
from .checks import warn_of_inconsistent_labels, warn_of_similar_types
from .folders import labelled_files
from .formats.arrow import read_rows
from .formats.registry import find_format, labels_file
from .offsets import find_habit
from .options import ReadOptions
from .plausibility import refuse_nonsense
from .records import Record, SpanRecord, TaggedRecord
from .report import BadRecord, InputError, Report, quote, quote_all, raise_faults
from .source import Source
from .spans import to_example
from .tag_schemes import to_span_records

logger = logging.getLogger(__name__)

SAMPLE_FILE = Path(__file__).with_name("sample.txt")
_SHOWN_TYPES = 40

PathLike = str | os.PathLike[str]
# A path, a `datasets.Dataset`, a list of records, or a list of paths.
LabelledSource = PathLike | Iterable[object]


def read_examples(
    *sources: LabelledSource, labelled_for: Mapping[PathLike, Sequence[str]] | None = None, **options: Forwarded
) -> list[Example]:
    """Read labelled files, folders, datasets or lists of records, whatever their format.

    A later source's record replaces an earlier one with the same text. A summary, and everything that was skipped or
    corrected, goes to the `hf_fewshot_ner` logger.

    Args:
        sources: Paths, `datasets.Dataset`s or lists of records. A list of paths works too.
        labelled_for: For each source path that was labelled for only some types, those types.
        options: `format`, `encoding`, `text_column`, `label_column`, `label_names`, `outside_tag`, `keep_types`,
            `drop_types`, `rename_types`, `nested`, `mid_word`, `span_end` and `skip_bad`, as the flags of `convert`.

    Returns:
        One example for each record.

    Raises:
        InputError: With the file, the line and the cause of the first several faults.
    """
    settings = ReadOptions(**options)
    flat = _flattened(sources)
    partial = {Path(path).resolve(): frozenset(types) for path, types in (labelled_for or {}).items()}
    if unread := partial.keys() - {Path(source).resolve() for source in flat if _is_path(source)}:
        raise InputError(f"{min(unread)} is marked as labelled for some types, but is not among the files to read.")
    if not flat:
        raise InputError("read_examples needs at least one file, folder or dataset.")

    read = [_read_source(source, settings) for source in flat]
    faults = [fault for reports, _ in read for report in reports for fault in report.faults]
    if not settings.skip_bad:
        raise_faults(faults)
    groups = []
    for source, (reports, source_groups) in zip(flat, read, strict=True):
        _log_summary(reports, [example for group in source_groups for example in group])
        types = partial.get(Path(source).resolve()) if _is_path(source) else None
        for group in source_groups:
            groups.append(group if types is None else [replace(example, labelled_types=types) for example in group])
    examples = _latest_versions(groups)

    types_read = set(count_mentions(examples))
    if len(types_read) > MAX_TYPES:
        raise read[0][0][0].refuse(
            f"the labels hold {len(types_read)} types, and the limit is {MAX_TYPES}. Is the label column right?"
        )
    asked = {settings.rename_types.get(name, name) for name in settings.keep_types or ()}
    asked |= set(settings.rename_types.values())
    if absent := asked.union(*partial.values()) - types_read:
        logger.warning("The options name types that no mention has: %s", quote_all(sorted(absent)))
    warn_of_similar_types(types_read)
    warn_of_inconsistent_labels(examples)
    return examples


def _is_path(source: object) -> TypeGuard[PathLike]:
    return isinstance(source, str | os.PathLike)


def _flattened(sources: Iterable[LabelledSource]) -> list[LabelledSource]:
    """Unpack lists of paths, and keep one of two files that make a pair."""
    flat: list[LabelledSource] = []
    for source in sources:
        is_path_list = isinstance(source, list | tuple) and source and all(map(_is_path, source))
        flat += source if is_path_list and isinstance(source, list | tuple) else [source]
    paths = {Path(source) for source in flat if _is_path(source)}
    return [each for each in flat if not _is_path(each) or labels_file(Path(each)) not in paths - {Path(each)}]


def _read_source(source: LabelledSource, options: ReadOptions) -> tuple[list[Report], list[list[Example]]]:
    """Return the source's own report followed by its files', and each file's examples."""
    if _is_path(source):
        reports = [report := Report(str(source))]
        groups = []
        for file in labelled_files(Path(source), report):
            if file != Path(source):
                reports.append(Report(str(file)))
            try:
                groups.append(_read_file(file, options, reports[-1]))
            except InputError as error:
                if file == Path(source):
                    raise
                reports[-1].faults.append(str(error))
            except OSError as error:
                raise reports[-1].refuse(f"{error.strerror}.") from error
    elif isinstance(source, Mapping):
        raise InputError(
            f"Got a mapping with the keys {quote_all(source)}. Pass one split of a dataset, or a list of records."
        )
    else:
        reports = [report := Report("dataset")]
        report.format = "records"
        features = getattr(source, "features", None)
        rows = read_rows(cast(Iterable[object], source), features.to_dict() if features else {}, options, report)
        groups = [_examples(rows, options, report)]
    faults = [fault for report in reports for fault in report.faults]
    if not any(groups) and (options.skip_bad or not faults):
        for each in reports:
            each.log_notes()
        raise report.refuse(
            f"every record is faulty. The first: {faults[0]}" if faults else "it is empty, or holds no labelled record."
        )
    return reports, groups


def _read_file(path: Path, options: ReadOptions, report: Report) -> list[Example]:
    source = Source(path, options, report, is_labelled=True)
    if path.is_file() and not path.stat().st_size and path.suffix != ".ann":
        return []
    found = find_format(source)
    assert found.read is not None
    report.format = found.title
    examples = _examples(found.read(source), options, report)
    if found.is_guessed and not options.format:
        refuse_nonsense(examples, report)
    return examples


def _examples(records: Iterable[Record], options: ReadOptions, report: Report) -> list[Example]:
    records = list(records)
    converted = to_span_records([record for record in records if isinstance(record, TaggedRecord)], options, report)
    maybe = [next(converted) if isinstance(record, TaggedRecord) else record for record in records]
    sound: list[SpanRecord] = [record for record in maybe if record is not None]
    if sound and not report.faults and not any(record.has_label_field for record in sound):
        raise report.refuse("it has texts but no labels. If there are some, name their field with --label-column.")
    last_versions = {record.text: record for record in sound if record.is_annotators_version}
    habit = find_habit(sound, options.span_end)
    examples = []
    for record in sound:
        if record.is_annotators_version and last_versions[record.text] is not record:
            report.note("annotators' versions left out for a later one of the same text", record.place)
            continue
        try:
            examples.append(to_example(record, habit, options, report))
        except BadRecord as error:
            report.fault(record.place, error)
    return examples


def _latest_versions(groups: list[list[Example]]) -> list[Example]:
    """Put each later file's records in the place of the earlier ones with the same text."""
    if len(groups) == 1:
        return groups[0]
    slots: list[list[Example]] = []
    earlier: dict[str, list[int]] = {}
    replaced = 0
    for group in groups:
        own: dict[str, list[int]] = {}
        for example in group:
            key = text_key(example.text)
            stale = earlier.pop(key, [])
            replaced += len(stale)
            for index in stale:
                slots[index] = []
            if not stale:
                slots.append([])
            own.setdefault(key, []).append(stale[0] if stale else len(slots) - 1)
            slots[own[key][-1]] = [example]
        earlier |= own
    if replaced:
        logger.warning("Records replaced by a later file's record with the same text: %d", replaced)
    return [example for slot in slots for example in slot]


def _log_summary(reports: list[Report], examples: list[Example]) -> None:
    source = reports[0]
    formats = ", ".join(dict.fromkeys(report.format for report in reports if report.format))
    mentions = count_mentions(examples)
    counts = ", ".join(
        f"{name if name.isprintable() else quote(name)} {count}" for name, count in mentions.most_common(_SHOWN_TYPES)
    )
    more = f" and {len(mentions) - _SHOWN_TYPES} more types" if len(mentions) > _SHOWN_TYPES else ""
    logger.info(
        "%s: %s, %d records, %d mentions%s",
        source.source,
        formats,
        len(examples),
        mentions.total(),
        f": {counts}{more}" * bool(counts),
    )
    if examples and not mentions:
        source.warn("it holds no entity at all. If that is wrong, name the labels' column with --label-column.")
    for fault in [fault for report in reports for fault in report.faults]:
        source.note("bad records skipped", fault)
    for report in reports[1:]:
        source.absorb(report)
    source.log_notes()
