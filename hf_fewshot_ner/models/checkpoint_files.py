"""Recognise a checkpoint's folder, and refuse to write over other work. Imports no torch."""

import json
import os
from collections.abc import Callable
from pathlib import Path

from .checkpoint_atomic import current_folder, is_leftover

MODEL_TYPE = "fewshot_ner"
CONFIG_NAME = "config.json"
FORMAT_VERSION = 3


class CheckpointError(OSError):
    """A checkpoint or an encoder cannot be used. Nothing ever falls back to random weights."""


class OutputError(CheckpointError, ValueError):
    """An output would replace other work, or cannot be written."""


def saved_config(folder: Path) -> dict[str, object]:
    """Return the config of the tagger or starter that is saved in a folder. It is empty if there is none."""
    try:
        settings = json.loads((current_folder(folder) / CONFIG_NAME).read_text("utf-8"))
    except (OSError, ValueError):
        return {}
    if isinstance(settings, dict) and settings.get("model_type") == MODEL_TYPE:
        return settings
    return {}


def check_output(
    path: Path, *, is_folder: bool, overwrite: bool, flag: str, is_ours: Callable[[Path], bool] | None = None
) -> None:
    """Make sure, before any work is done, that an output can be written and that nothing would be lost.

    Args:
        flag: How the user asks to overwrite, for the message.
        is_ours: Tells whether what is there already may be replaced.

    Raises:
        OutputError: With the place and the cause.
    """
    place = path.resolve()
    if not is_folder and place.exists() and not place.is_file():
        raise OutputError(f"{path}: the output must be an ordinary file. Leave it out to print the result.")
    _check_writable(place if is_folder else place.parent)
    if overwrite or _is_empty(place):
        return
    if is_ours is None or not is_ours(path):
        raise OutputError(f"{path} holds other work. Choose another place, or pass {flag}.")


def _is_empty(path: Path) -> bool:
    if path.is_dir():
        return all(map(is_leftover, path.iterdir()))
    return not path.exists() or not path.stat().st_size


def _check_writable(folder: Path) -> None:
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    if not nearest.is_dir():
        raise OutputError(f"{nearest}: this is a file, and the output needs a folder there.")
    if not os.access(nearest, os.W_OK):
        raise OutputError(f"{nearest}: no permission to write here.")
