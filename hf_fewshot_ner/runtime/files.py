"""The files of an export, in a folder or on the Hub."""

import os
from pathlib import Path

from ..models.checkpoint_atomic import current_folder
from ..models.checkpoint_files import CheckpointError

ENCODER_NAME = "encoder.onnx"
# A graph file holds at most 2 GB, so larger weights go beside it.
ENCODER_WEIGHTS_NAME = "encoder.onnx.data"
HEAD_NAME = "head.onnx"


def export_folder(name: str | os.PathLike[str], *, revision: str | None = None, token: str | None = None) -> Path:
    """Return the folder itself, or where the Hub's copy has been put."""
    if Path(name).exists():
        return current_folder(Path(name))
    import huggingface_hub  # which is slow to import

    try:
        return Path(huggingface_hub.snapshot_download(os.fspath(name), revision=revision, token=token))
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise CheckpointError(f"{name}: there is no such folder, and the Hub did not give it. {cause}") from error


def is_runnable(name: str | os.PathLike[str], *, revision: str | None = None) -> bool:
    """Whether this is an export that has its head as a graph too. Those of release 0.2 do not."""
    if Path(name).exists() or "/" not in os.fspath(name):
        return (current_folder(Path(name)) / HEAD_NAME).is_file()
    import huggingface_hub

    try:
        return bool(huggingface_hub.hf_hub_download(os.fspath(name), HEAD_NAME, revision=revision))
    except (OSError, ValueError, huggingface_hub.errors.EntryNotFoundError):
        return False
