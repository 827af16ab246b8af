"""List the files that a path stands for."""

import re
from collections.abc import Iterator
from pathlib import Path

from .formats import arrow
from .formats.registry import companions, labels_file
from .report import Report

_NOT_DATA = re.compile(
    r"(readme|license|licence|changelog|thumbs\.db|desktop\.ini)(\W.*)?|~\$.*|.*\.(conf|config\.xml)", re.IGNORECASE
)


def is_folder_of_files(path: Path) -> bool:
    return str(path) != "-" and path.is_dir() and not arrow.is_saved_dataset(path)


def folder_files(folder: Path, report: Report) -> Iterator[Path]:
    """Yield a folder's data files in order of their paths."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name == "__MACOSX" or (path.is_file() and _NOT_DATA.fullmatch(path.name)):
            report.note("files skipped as not data", path.name)
        elif not is_folder_of_files(path):
            yield path
        elif path.resolve() not in (folder.resolve(), *folder.resolve().parents):  # a link may lead back up
            yield from folder_files(path, report)


def labelled_files(path: Path, report: Report) -> list[Path]:
    if not path.exists() and str(path) != "-":
        raise report.refuse("no such file or folder.")
    if not is_folder_of_files(path):
        return [labels_file(path)]
    files = list(folder_files(path, report))
    read_with_others = {companion for file in files for companion in companions(file)}
    brat_folders = {file.parent for file in files if file.suffix == ".ann"}
    chosen = []
    for file in files:
        if file in read_with_others:
            continue
        if file.suffix == ".txt" and file.parent in brat_folders:
            report.note("brat texts left out as not yet labelled", file.name)
        else:
            chosen.append(file)
    return chosen
