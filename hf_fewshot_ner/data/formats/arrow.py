"""Parquet files, saved `datasets` folders and `Dataset` objects. Reading a file imports neither datasets nor torch."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ..options import ReadOptions
from ..records import Record
from ..report import Report, quote_all
from ..source import Rows, Source
from .layouts import read_values

_DAMAGED = "the Parquet or Arrow data is damaged ({})."


def is_saved_dataset(folder: Path) -> bool:
    return (folder / "dataset_dict.json").is_file() or (
        (folder / "state.json").is_file() and any(folder.glob("*.arrow"))
    )


def is_arrow(source: Source) -> bool:
    return source.path.is_dir() or source.path.suffix == ".arrow"


def is_parquet(source: Source) -> bool:
    return source.magic == b"PAR1" or source.path.suffix == ".parquet"


def read(source: Source) -> Iterator[Record]:
    for metadata, rows in _chunks(source.path, source.report, rows_per_chunk=None):
        try:
            features = json.loads(metadata.get(b"huggingface", "{}")).get("info", {}).get("features", {})
        except (ValueError, AttributeError) as error:
            raise source.report.refuse(_DAMAGED.format(error)) from error
        yield from read_rows(rows, features, source.options, source.report)


def read_texts(source: Source) -> Rows:
    rows = (row for _, rows in _chunks(source.path, source.report, rows_per_chunk=1024) for row in rows)
    return ((f"row {number}", row) for number, row in enumerate(rows, start=1))


def _chunks(
    path: Path, report: Report, *, rows_per_chunk: int | None
) -> Iterator[tuple[Mapping[bytes, bytes], list[object]]]:
    """Yield the schema's metadata with some of the rows, or with None all of them."""
    import pyarrow
    import pyarrow.parquet

    if (path / "dataset_dict.json").is_file():
        splits = sorted(folder for folder in path.iterdir() if is_saved_dataset(folder))
        if len(splits) != 1:
            names = quote_all(split.name for split in splits)
            raise report.refuse(f"this dataset has the splits {names}. Give one split's folder.")
        path = splits[0]
    try:
        if path.is_dir() or path.suffix == ".arrow":
            entries = json.loads((path / "state.json").read_text("utf-8"))["_data_files"] if path.is_dir() else []
            files = [path / entry["filename"] for entry in entries] or [path]
            tables = [pyarrow.ipc.open_stream(pyarrow.memory_map(str(file))).read_all() for file in files]
            chunks = [pyarrow.concat_tables(tables)]
            chunks = chunks[0].to_batches(rows_per_chunk) if rows_per_chunk else chunks
        else:
            file = pyarrow.parquet.ParquetFile(path)
            chunks = file.iter_batches(rows_per_chunk) if rows_per_chunk else [file.read()]
        for chunk in chunks:
            yield chunk.schema.metadata or {}, chunk.to_pylist()
    except (pyarrow.ArrowException, OSError, ValueError, KeyError) as error:
        raise report.refuse(_DAMAGED.format(error)) from error


def read_rows(
    rows: Iterable[object], features: Mapping[str, object], options: ReadOptions, report: Report
) -> Iterator[Record]:
    """`features` is as `Features.to_dict` gives it. Its class labels name the integers, unless the options do."""
    features = {} if options.label_names else features
    return read_values(
        ((f"row {number}", _named(row, features)) for number, row in enumerate(rows, start=1)), options, report
    )


def _named(value: object, feature: object) -> object:
    if not feature or not isinstance(feature, Mapping | list):
        return value
    if isinstance(value, list):
        inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        return [_named(item, inner) for item in value]
    if isinstance(feature, list):
        return value
    if isinstance(value, Mapping):
        inner = feature["feature"] if "_type" in feature and "feature" in feature else feature
        return {name: _named(item, inner.get(name)) for name, item in value.items()}
    if feature.get("_type") == "ClassLabel" and isinstance(value, int) and value < len(feature["names"]):
        return feature["names"][value] if value >= 0 else "-"
    return value
