"""Keep each stage of a run in a folder, and tell whether it was made from today's inputs."""

import hashlib
import json
import logging
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..data.report import InputError
from ..models.atomic import atomic_file
from ..training.loop import discard_state
from ..training.processes import on_main_process

logger = logging.getLogger(__name__)

_RECORD = "stage.json"


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def checkpoint_digest(name: str) -> str:
    """A folder is known by its weights, wherever it lies, and a Hub model by its name."""
    files = sorted(file for pattern in ("*.safetensors", "pytorch_model*.bin") for file in Path(name).glob(pattern))
    hashes = []
    for path in files:
        with path.open("rb") as file:
            hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(hashes) if files else name


def run_stage(
    folder: Path,
    inputs: dict[str, Any],
    work: Callable[[], dict[str, Any]],
    *,
    is_quiet: bool = False,
    is_intact: Callable[[], bool] = lambda: True,
) -> dict[str, Any]:
    """Return the stage's result: the saved one if its inputs are unchanged, and otherwise that of `work`.

    `work` finds the folder as an interrupted run with the same inputs left it, or else empty.

    Args:
        is_intact: Tells whether the files of a finished stage are still there.
    """
    inputs = json.loads(json.dumps(inputs))
    result, has_files = on_main_process(lambda: (_open(folder, inputs), is_intact()))
    if result is not None and has_files:
        logger.log(logging.DEBUG if is_quiet else logging.INFO, "Reusing %s.", folder)
        return result
    started = time.monotonic()
    result = work() | {"seconds": round(time.monotonic() - started)}

    def close() -> None:
        _write(folder, {"inputs": inputs, "result": result})
        discard_state(folder)

    on_main_process(close)
    return result


def _open(folder: Path, inputs: dict[str, Any]) -> dict[str, Any] | None:
    if (folder / _RECORD).is_file():
        try:
            record = json.loads((folder / _RECORD).read_text("utf-8"))
            changed = [name for name in inputs | record["inputs"] if record["inputs"].get(name) != inputs.get(name)]
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder / _RECORD} is damaged. Delete its folder, and the stage runs again.") from error
        if not changed:
            return record.get("result")
        logger.warning("%s was made with different %s, so it is made again.", folder, ", ".join(changed))
        shutil.rmtree(folder)
    elif folder.is_dir() and any(not entry.name.endswith(".tmp") for entry in folder.iterdir()):
        raise InputError(f"{folder} holds other work. Choose another folder.")
    _write(folder, {"inputs": inputs})
    return None


def _write(folder: Path, record: dict[str, Any]) -> None:
    with atomic_file(folder / _RECORD) as file:
        json.dump(record, file, indent=2)
