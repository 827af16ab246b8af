"""Decide what a file or folder holds, and hand it to its reader."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .formats import arrow, brat, conll, delimited, inline, json_files, layouts, spreadsheets, tables
from .options import ReadOptions
from .records import Record
from .report import Report
from .tag_schemes import looks_like_tag
from .textfile import plain_suffix, read_text, split_lines

_NOT_DATA = re.compile(
    r"(readme|license|licence|changelog|thumbs\.db|desktop\.ini)(\W.*)?|~\$.*|.*\.(conf|config\.xml)", re.IGNORECASE
)


def folder_files(folder: Path, report: Report) -> Iterator[Path]:
    """Yield a folder's data files in order of their paths."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name == "__MACOSX" or (path.is_file() and _NOT_DATA.fullmatch(path.name)):
            report.note("files skipped as not data", path.name)
        elif path.is_dir() and not arrow.is_saved_dataset(path):
            if path.resolve() not in (folder.resolve(), *folder.resolve().parents):  # a link may lead back up
                yield from folder_files(path, report)
        else:
            yield path


def labelled_files(path: Path, report: Report) -> list[Path]:
    if not path.exists() and str(path) != "-":
        raise report.refuse("no such file or folder.")
    if not path.is_dir() or arrow.is_saved_dataset(path):
        is_brat_text = path.suffix == ".txt" and path.with_suffix(".ann").is_file()
        return [path.with_suffix(".ann") if is_brat_text else path]
    files = list(folder_files(path, report))
    brat_folders = {file.parent for file in files if file.suffix == ".ann"}
    brat_texts = {file for file in files if file.suffix == ".txt" and file.parent in brat_folders}
    for file in sorted(brat_texts):
        if not file.with_suffix(".ann").is_file():
            report.note("brat texts left out as not yet labelled", file.name)
    return [file for file in files if file not in brat_texts]


def read_records(path: Path, options: ReadOptions, report: Report) -> Iterable[Record]:
    kind = options.format or binary_format(path)
    if kind in ("parquet", "arrow"):
        report.format = "Parquet" if kind == "parquet" else "datasets"
        return arrow.read_arrow(path, options, report)
    if kind in ("xlsx", "brat"):
        report.format = kind
        return (spreadsheets.read_workbook if kind == "xlsx" else brat.read_brat)(path, options, report)

    text = read_text(path, options.encoding, report)
    if not text.strip():
        return []
    lines = split_lines(text)
    kind = kind or _text_format(text, lines, plain_suffix(path), options)
    report.format = {"conll": "CoNLL", "csv": "table", "inline": "inline markup"}.get(kind, "")
    if kind in ("json", "jsonl"):
        return layouts.read_values(json_files.json_values(text, report, is_lines=kind == "jsonl"), options, report)
    if kind == "csv":
        return tables.read_delimited(text, options, report)
    return inline.read_inline(lines, report) if kind == "inline" else conll.read_conll(lines, options, report)


def binary_format(path: Path) -> str | None:
    if path.is_dir() or path.suffix == ".arrow":
        return "arrow"
    if path.suffix == ".ann":
        return "brat"
    if not path.is_file():
        return None
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"PAR1" or path.suffix == ".parquet":
        return "parquet"
    return "xlsx" if magic.startswith(b"PK") and (path.suffix == ".xlsx" or spreadsheets.is_workbook(path)) else None


def _text_format(text: str, lines: list[str], suffix: str, options: ReadOptions) -> str:
    if suffix in (".json", ".jsonl", ".ndjson") or json_files.LOOKS_LIKE_JSON.match(text):
        return "json" if suffix == ".json" or text.lstrip().startswith("[") else "jsonl"
    sample = [line for line in lines[:2000] if line.strip()]
    header = delimited.find_header(lines, lambda cells: tables.is_header(cells, options))
    # In IO tags "text<tab>Label" can be data. A header has no tagged word above it.
    if header and not any(looks_like_tag(line.split()[-1], options) for line in lines[: header[0]] if line.strip()):
        return "csv"
    if suffix == ".csv":
        return "csv"

    def share_tagged(separator: str | None) -> float:
        rows = [line.split(separator) for line in sample]
        return sum(len(cells) > 1 and looks_like_tag(cells[-1].strip(), options) for cells in rows) / max(len(rows), 1)

    if share_tagged(None) < 0.3:
        if inline.MARKUP.search(text):
            return "inline"
        if share_tagged(delimited.likeliest_separator(sample)) >= 0.3:
            return "csv"
    return "conll"
