"""Keep each step of a run in a folder, and tell whether it was made from today's inputs."""

import hashlib
import json
import logging
import shutil
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar, cast

from ..data.report import InputError
from ..models.checkpoint_atomic import atomic_file
from ..models.checkpoint_files import check_output
from ..training.processes import on_main_process
from ..training.state import discard_state

logger = logging.getLogger(__name__)

_RECORD = "stage.json"

Result = TypeVar("Result", bound=Mapping[str, object])


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def checkpoint_digest(name: str) -> str:
    """A folder is known by its weights, wherever it lies, and a Hub model by its name."""
    files = sorted(file for pattern in ("*.safetensors", "pytorch_model*.bin") for file in Path(name).glob(pattern))
    hashes = []
    for path in files:
        with path.open("rb") as file:
            hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(hashes) if files else name


def cached(
    folder: Path,
    inputs: Mapping[str, object],
    work: Callable[[], Result],
    *,
    is_quiet: bool = False,
    is_intact: Callable[[], bool] = lambda: True,
) -> tuple[Result, int]:
    """Return a step's result and its seconds: the saved ones if its inputs are unchanged, or else those of `work`.

    `work` finds the folder as an interrupted run with the same inputs left it, or else empty.

    Args:
        is_intact: Tells whether the files of a finished step are still there.
    """
    inputs = json.loads(json.dumps(inputs))
    saved, has_files = on_main_process(lambda: (_open(folder, inputs), is_intact()))
    if saved is not None and has_files:
        logger.log(logging.DEBUG if is_quiet else logging.INFO, "Reusing %s.", folder)
        seconds = saved.pop("seconds")
        return cast(Result, saved), cast(int, seconds)
    started = time.monotonic()
    result = work()
    seconds = round(time.monotonic() - started)

    def close() -> None:
        _write(folder, {"inputs": inputs, "result": {**result, "seconds": seconds}})
        discard_state(folder)

    on_main_process(close)
    return result, seconds


def _open(folder: Path, inputs: Mapping[str, object]) -> dict[str, object] | None:
    if (folder / _RECORD).is_file():
        try:
            record = json.loads((folder / _RECORD).read_text("utf-8"))
            changed = [
                name for name in {**inputs, **record["inputs"]} if record["inputs"].get(name) != inputs.get(name)
            ]
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder / _RECORD} is damaged. Delete its folder, and the step runs again.") from error
        if not changed:
            return record.get("result")
        logger.warning("%s was made with different %s, so it is made again.", folder, ", ".join(changed))
        shutil.rmtree(folder)
    else:
        check_output(folder, is_folder=True, overwrite=False, flag="another --mlm_dir", is_ours=_holds_only_leftovers)
    _write(folder, {"inputs": inputs})
    return None


def _holds_only_leftovers(folder: Path) -> bool:
    return all(entry.name.endswith(".tmp") for entry in folder.iterdir())


def _write(folder: Path, record: Mapping[str, object]) -> None:
    with atomic_file(folder / _RECORD) as file:
        json.dump(record, file, indent=2)
