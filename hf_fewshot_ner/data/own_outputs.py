"""Prove that a file is still as it was written, so that replacing it loses nobody's corrections."""

import hashlib
from pathlib import Path


def mark_as_written(path: Path) -> None:
    """Keep the file's digest in a hidden file beside it."""
    _digest_file(path).write_text(file_digest(path))


def is_as_written(path: Path) -> bool:
    return _digest_file(path).is_file() and _digest_file(path).read_bytes() == file_digest(path).encode()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _digest_file(path: Path) -> Path:
    path = path.resolve()
    return path.with_name(f".{path.name}.digest")
