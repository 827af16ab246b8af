"""Write files and folders so that a kill at any moment leaves the old version or the new. Imports no torch."""

import contextlib
import os
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TextIO

# A whole new version, inside the folder, for as long as its files are being put in place.
_PENDING = ".pending"
_UNFINISHED = ".unfinished-"


@contextlib.contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a place to write a file that takes the place of `path` only if the block succeeds."""
    target = Path(path).resolve()
    staged = target.with_name(f".{target.name[:100]}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield staged
        _flush(staged)
        if target.exists():
            shutil.copymode(target, staged)
        staged.replace(target)
    except OSError as error:
        is_about_another_file = error.filename and Path(error.filename) not in (staged, target, target.parent)
        if not error.strerror or is_about_another_file or isinstance(error, BrokenPipeError):
            raise
        raise OSError(
            f"{path}: it could not be written ({error.strerror}). Any earlier version is as it was."
        ) from error
    finally:
        with contextlib.suppress(OSError):
            staged.unlink()


@contextlib.contextmanager
def atomic_file(path: str | os.PathLike[str]) -> Iterator[TextIO]:
    """The same, opened as UTF-8 text."""
    with atomic_path(path) as staged, staged.open("w", encoding="utf-8", newline="", errors="backslashreplace") as file:
        yield file


@contextlib.contextmanager
def atomic_folder(
    path: str | os.PathLike[str], *, is_stale: Callable[[str], bool] = lambda name: True
) -> Iterator[Path]:
    """Give an empty folder whose files go into the folder `path` only if the block succeeds.

    The folder itself never moves, and keeps its other files unless `is_stale` says so. The new version is complete
    before any old file is touched, and `current_folder` leads readers to it until all its files are in place.
    """
    target = Path(path)
    is_new = not target.exists()
    target.mkdir(parents=True, exist_ok=True)
    _put_pending_in_place(target, is_stale)
    for leftover in target.glob(f"{_UNFINISHED}*"):
        _discard(leftover)
    staged = target / _unfinished_name()
    staged.mkdir()
    try:
        yield staged
        for file in staged.iterdir():
            # safetensors makes its files private. A new folder shows what the user's umask allows.
            old = target / file.name
            file.chmod((old if old.is_file() else staged).stat().st_mode & 0o666)
            _flush(file)
        staged.rename(target / _PENDING)
    finally:
        shutil.rmtree(staged, ignore_errors=True)
        if is_new and not any(target.iterdir()):
            target.rmdir()
    _put_pending_in_place(target, is_stale)


def current_folder(folder: Path) -> Path:
    """Return where the folder's latest whole version is. Unless a save was killed, that is the folder itself."""
    return folder / _PENDING if (folder / _PENDING).is_dir() else folder


def is_leftover(entry: Path) -> bool:
    """Whether this is what a killed save left half written."""
    return entry.name.startswith(_UNFINISHED)


def _put_pending_in_place(target: Path, is_stale: Callable[[str], bool]) -> None:
    pending = target / _PENDING
    if not pending.is_dir():
        return
    names = sorted(file.name for file in pending.iterdir())
    with tempfile.TemporaryDirectory(prefix=_UNFINISHED, dir=target) as temporary:
        for name in names:
            _link(pending / name, Path(temporary, name))
        for name in names:
            Path(temporary, name).replace(target / name)
    for entry in target.iterdir():
        if entry.is_file() and entry.name not in names and is_stale(entry.name):
            entry.unlink()
    _discard(pending)


def _link(source: Path, destination: Path) -> None:
    try:
        destination.hardlink_to(source)
    except OSError:  # FAT and some network drives have no links
        shutil.copy2(source, destination)


def _discard(folder: Path) -> None:
    """Rename it first, so that nobody takes what is left of it for whole."""
    shutil.rmtree(folder.rename(folder.with_name(_unfinished_name())), ignore_errors=True)


def _unfinished_name() -> str:
    return _UNFINISHED + uuid.uuid4().hex[:8]


def _flush(path: Path) -> None:
    with path.open("rb+" if os.name == "nt" else "rb") as file:
        os.fsync(file.fileno())
