"""The state that a run resumes from: its progress, its trained weights and its optimiser."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import TypedDict

import torch
from accelerate import Accelerator
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from ..models.checkpoint_atomic import atomic_folder, current_folder
from .processes import on_main_process

STATE_FOLDER = "training_state"
_PROGRESS_FILE = "progress.json"


class Progress(TypedDict):
    """`seconds` is the processor time of the training steps, and `identity` tells the run from another."""

    step: int
    best_step: int
    best_score: float | None
    history: list[dict[str, float]]
    seconds: float
    identity: dict[str, object] | None


def read_progress(output_dir: str | Path) -> Progress | None:
    path = current_folder(Path(output_dir, STATE_FOLDER)) / _PROGRESS_FILE
    return json.loads(path.read_text("utf-8")) if path.is_file() else None


def discard_state(output_dir: str | Path) -> None:
    shutil.rmtree(Path(output_dir, STATE_FOLDER), ignore_errors=True)


class TrainingState:
    """Unlike `Accelerator.save_state`, this leaves out frozen weights, and replaces the last state in one step.

    Attributes:
        best: The best weights so far. It is empty while the latest are the best.
    """

    def __init__(
        self, accelerator: Accelerator, trained: Mapping[str, nn.Parameter], optimizer: torch.optim.Optimizer
    ) -> None:
        self.scaler = accelerator.scaler
        self.trained = trained
        self.optimizer = optimizer
        self.best: dict[str, Tensor] = {}

    def snapshot(self) -> dict[str, Tensor]:
        return {name: parameter.detach().to("cpu", copy=True) for name, parameter in self.trained.items()}

    @torch.no_grad()
    def restore(self, values: Mapping[str, Tensor]) -> None:
        for name, parameter in self.trained.items():
            parameter.copy_(values[name])

    def save(self, output_dir: str | Path, progress: Progress) -> None:
        on_main_process(lambda: self._write(Path(output_dir, STATE_FOLDER), progress))

    def load(self, output_dir: str | Path) -> None:
        folder = current_folder(Path(output_dir, STATE_FOLDER))
        try:
            self.restore(load_file(folder / "latest.safetensors"))
            saved = torch.load(folder / "optimizer.pt", map_location="cpu", weights_only=True)
            self.optimizer.load_state_dict(saved["optimizer"])
            if self.scaler and saved["scaler"]:
                self.scaler.load_state_dict(saved["scaler"])
            self.best = {name: value.clone() for name, value in load_file(folder / "best.safetensors").items()}
        except Exception as error:
            raise OSError(
                f"{folder}: the training state is damaged ({error}). Start afresh with --overwrite_output_dir."
            ) from error

    def _write(self, folder: Path, progress: Progress) -> None:
        try:
            with atomic_folder(folder) as staged:
                save_file(self.snapshot(), staged / "latest.safetensors")
                save_file(self.best, staged / "best.safetensors")
                scaler = self.scaler.state_dict() if self.scaler else None
                torch.save({"optimizer": self.optimizer.state_dict(), "scaler": scaler}, staged / "optimizer.pt")
                (staged / _PROGRESS_FILE).write_text(json.dumps(progress, indent=2), "utf-8")
        except Exception as error:  # on a full disk, safetensors and torch raise errors of their own
            raise OSError(
                f"{folder}: the training state could not be saved ({error}). The last one is untouched."
            ) from error
