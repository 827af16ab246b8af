"""Refuse, before any work is done, an output that would replace other work or cannot be written."""

import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ..data.report import InputError

_ADVICE = "Choose another place, or pass --overwrite."


def check_file(
    path: Path, inputs: Iterable[str | Path], *, overwrite: bool, is_ours: Callable[[Path], bool] = lambda path: False
) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: the output must be an ordinary file. Leave it out to print the result.")
    if path.exists() and any(Path(source).exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path}: this is an input too. Write to another file.")
    if path.exists() and path.stat().st_size and not overwrite and not is_ours(path):
        raise InputError(f"{path} holds other work. {_ADVICE}")
    _check_writable(path.resolve().parent)


def check_folder(path: Path, *, overwrite: bool, is_ours: Callable[[dict[str, Any]], bool]) -> None:
    """`is_ours` judges the config of a checkpoint that is there already."""
    _check_writable(path.resolve())
    if path.exists() and any(path.iterdir()) and not overwrite:
        try:
            config = json.loads((path / "config.json").read_text("utf-8"))
        except (OSError, ValueError):
            config = None
        if not (isinstance(config, dict) and is_ours(config)):
            raise InputError(f"{path} holds other work. {_ADVICE}")


def _check_writable(folder: Path) -> None:
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest}: this is a file, and the output needs a folder there.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest}: no permission to write here.")
