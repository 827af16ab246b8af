"""Refuse, before any work is done, an output that would replace other work or cannot be written."""

import logging
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from ..data.own_outputs import mark_as_written
from ..data.report import InputError
from ..models.checkpoint_atomic import atomic_file
from ..models.checkpoint_files import check_output, saved_config

logger = logging.getLogger(__name__)

_FLAG = "--overwrite"


def check_file(
    path: Path, inputs: Iterable[str | Path], *, overwrite: bool, is_ours: Callable[[Path], bool] | None = None
) -> None:
    if path.exists() and any(Path(source).exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path}: this is an input too. Write to another file.")
    check_output(path, is_folder=False, overwrite=overwrite, flag=_FLAG, is_ours=is_ours)


def write_page(page: Iterable[str], path: Path) -> None:
    """Mark it as ours, so that the same command may replace it."""
    with atomic_file(path) as file:
        file.writelines(page)
    mark_as_written(path)
    logger.info("Wrote %s.", path)


def check_folder(path: Path, *, overwrite: bool, is_ours: Callable[[Mapping[str, object]], bool]) -> None:
    """`is_ours` is given the config of a checkpoint that is there already."""
    check_output(path, is_folder=True, overwrite=overwrite, flag=_FLAG, is_ours=lambda _: is_ours(saved_config(path)))
