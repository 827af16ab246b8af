"""Write files and folders so that they appear whole or not at all. Imports no torch."""

import contextlib
import ctypes
import os
import shutil
import sys
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TextIO

_AT_FDCWD, _LINUX_RENAME_EXCHANGE, _MACOS_RENAME_SWAP = -100, 2, 2


@contextlib.contextmanager
def atomic_file(path: str | os.PathLike[str]) -> Iterator[TextIO]:
    """Open a UTF-8 file that takes the place of `path` only if the block succeeds."""
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    staged = _sibling(target)
    try:
        with staged.open("w", encoding="utf-8", newline="", errors="backslashreplace") as file:
            yield file
        _flush(staged)
        staged.replace(target)
    finally:
        staged.unlink(missing_ok=True)


@contextlib.contextmanager
def atomic_folder(
    path: str | os.PathLike[str], *, is_stale: Callable[[str], bool] = lambda name: True
) -> Iterator[Path]:
    """Give an empty folder that takes the place of `path` only if the block succeeds.

    Entries of the old folder are carried over, unless the new one has their name or `is_stale` says so.
    """
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    # A mount point cannot be renamed, and renaming the working directory would strand the user's shell.
    in_place = target.is_dir() and (
        os.path.ismount(target) or Path.cwd().is_relative_to(target) or not os.access(target.parent, os.W_OK)
    )
    staged = _sibling(target / "new" if in_place else target)
    staged.mkdir()
    try:
        yield staged
        for file in staged.rglob("*"):
            if file.is_file():
                # safetensors makes its files private. The new folder shows what the user's umask allows.
                file.chmod(staged.stat().st_mode & 0o666)
                _flush(file)
        if not target.exists():
            staged.rename(target)
            return
        written = {entry.name for entry in staged.iterdir()}
        old = [entry for entry in target.iterdir() if entry.name not in written and entry != staged]
        if in_place:
            for name in written:
                (staged / name).replace(target / name)
            for entry in old:
                if is_stale(entry.name) and entry.is_file():
                    entry.unlink()
            return
        kept = [entry.name for entry in old if not is_stale(entry.name)]
        _exchange(staged, target)
        # From here on `staged` is the old folder, and must outlive a failure until the kept entries are out of it.
        old_folder, staged = staged, _sibling(target)
        for name in kept:
            (old_folder / name).rename(target / name)
        shutil.rmtree(old_folder, ignore_errors=True)
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def _sibling(target: Path) -> Path:
    return target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.tmp")


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _exchange(first: Path, second: Path) -> None:
    """Swap two folders: in one step where the system can, and otherwise by three renames."""
    if sys.platform != "win32":
        libc, names = ctypes.CDLL(None), (os.fsencode(first), os.fsencode(second))
        if hasattr(libc, "renameat2") and not libc.renameat2(
            _AT_FDCWD, names[0], _AT_FDCWD, names[1], _LINUX_RENAME_EXCHANGE
        ):
            return
        if hasattr(libc, "renamex_np") and not libc.renamex_np(*names, _MACOS_RENAME_SWAP):
            return
    spare = _sibling(second)
    second.rename(spare)
    try:
        first.rename(second)
    except OSError:
        spare.rename(second)
        raise
    spare.rename(first)
