"""The one Accelerate loop: optimise, validate, keep the best weights, and resume exactly."""

import json
import logging
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from tqdm.auto import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from ..models.atomic import atomic_folder
from .processes import on_main_process
from .schedule import Schedule

logger = logging.getLogger(__name__)

STATE_FOLDER = "training_state"
_PROGRESS_FILE = "progress.json"
# Loss scaling overflows now and then by design, but an overflow at every scale is a real fault.
_MAX_SKIPPED_STEPS = 30


class Objective(nn.Module):
    """What the loop optimises. The mean of the processes' losses is the step's loss."""

    def forward(self, step: int) -> Tensor:
        raise NotImplementedError

    def catch_up(self, step: int) -> None:
        """Rebuild whatever the steps before this one would have left in memory."""

    def autocast(self, device_type: str, dtype: torch.dtype | None) -> None:
        """Compute in this type, as an Accelerator's mixed precision would, but without its process-wide state."""
        if dtype is not None:
            self.forward = torch.autocast(device_type, dtype)(self.forward)  # type: ignore[method-assign]


def read_progress(output_dir: str | Path) -> dict[str, Any] | None:
    path = Path(output_dir, STATE_FOLDER, _PROGRESS_FILE)
    return json.loads(path.read_text("utf-8")) if path.is_file() else None


def train(
    accelerator: Accelerator,
    objective: Objective,
    parameter_groups: list[dict[str, Any]],
    validate: Callable[[], dict[str, float]],
    schedule: Schedule,
    output_dir: str | Path | None = None,
    identity: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """Train, and leave the objective with the weights whose `score` from `validate` was highest, or with the last.

    Args:
        output_dir: Keeps the state to resume from. With None, nothing is saved.
        identity: Saved with the state, so that the caller can tell its own run from another.
    """
    trained = {name: parameter for name, parameter in objective.named_parameters() if parameter.requires_grad}
    optimizer = torch.optim.Adam(
        parameter_groups, weight_decay=schedule.weight_decay, fused=accelerator.device.type in ("cpu", "cuda")
    )
    rates = [group["lr"] for group in optimizer.param_groups]
    prepared, optimizer = accelerator.prepare(objective, optimizer)
    progress = output_dir and read_progress(output_dir)
    progress = (progress or {"step": 0, "best_step": 0, "best_score": None, "history": []}) | {"identity": identity}
    best: dict[str, Tensor] = {}  # empty while the latest weights are the best
    if output_dir and progress["step"]:
        logger.info("Resuming from step %d of %d.", progress["step"], schedule.max_steps)
        best = _load_state(Path(output_dir, STATE_FOLDER), accelerator, trained, optimizer)
        objective.catch_up(progress["step"] if progress["step"] < schedule.max_steps else 0)

    bar = tqdm(
        range(progress["step"], schedule.max_steps),
        "Training",
        schedule.max_steps,
        initial=progress["step"],
        disable=not accelerator.is_main_process,
        mininterval=1,
    )
    losses, skipped, started = [], 0, time.monotonic()
    seconds, clock = progress.get("seconds", 0.0), time.process_time()
    objective.train()
    with logging_redirect_tqdm([logging.getLogger("hf_fewshot_ner")]), bar:
        for step in bar:
            # Dropout and the learning rate are functions of the step, so neither has a state to save.
            set_seed(hash((schedule.seed, step, accelerator.process_index)) % 2**32)
            factor = schedule.rate_factor(step, time.monotonic() - started)
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * factor
            loss = prepared(step)
            accelerator.backward(loss)
            norm = accelerator.clip_grad_norm_(trained.values(), schedule.max_grad_norm)
            losses.append(accelerator.reduce(loss.detach().float(), "mean").item())
            skipped = 0 if norm.isfinite() else skipped + 1
            if not abs(losses[-1]) < float("inf") or skipped > (_MAX_SKIPPED_STEPS if accelerator.scaler else 0):
                saved_step = progress["step"] if output_dir else 0
                raise FloatingPointError(_divergence(step, losses[-1], saved_step, accelerator))
            optimizer.step()
            optimizer.zero_grad()
            bar.set_postfix(loss=f"{losses[-1]:.2f}", refresh=False)
            is_last = step + 1 == schedule.max_steps or time.monotonic() - started >= schedule.max_seconds
            if (step + 1) % schedule.eval_steps and not is_last:
                continue

            seconds += time.process_time() - clock
            metrics = {"loss": sum(losses) / len(losses)} | validate()
            losses.clear()
            accelerator.log(metrics, step=step + 1)
            logger.info("Step %d: %s", step + 1, ", ".join(f"{name} {value:.4f}" for name, value in metrics.items()))
            if "score" not in metrics or progress["best_score"] is None or metrics["score"] > progress["best_score"]:
                progress |= {"best_step": step + 1, "best_score": metrics.get("score")}
                best = _snapshot(trained) if "score" in metrics else {}
            history = [*progress["history"], {"step": step + 1} | metrics]
            progress |= {"step": step + 1, "seconds": seconds, "history": history}
            if output_dir:
                _save_state(Path(output_dir, STATE_FOLDER), accelerator, trained, best, optimizer, progress)
            clock = time.process_time()
            if is_last:
                break
    if best:
        _restore(trained, best)
    accelerator.free_memory()  # it would hold every stage's model and optimiser
    return progress


def _divergence(step: int, loss: float, saved_step: int, accelerator: Accelerator) -> str:
    what = "gradient" if abs(loss) < float("inf") else "loss"
    cause = (
        "fp16 may have overflowed: try bf16. Otherwise lower" if accelerator.scaler else "Training has diverged. Lower"
    )
    saved = f" The state from step {saved_step} is untouched." if saved_step else ""
    return f"The {what} is not finite at step {step + 1}. {cause} learning_rate or inner_learning_rate.{saved}"


def _snapshot(parameters: dict[str, nn.Parameter]) -> dict[str, Tensor]:
    return {name: parameter.detach().to("cpu", copy=True) for name, parameter in parameters.items()}


@torch.no_grad()
def _restore(parameters: dict[str, nn.Parameter], values: dict[str, Tensor]) -> None:
    for name, parameter in parameters.items():
        parameter.copy_(values[name])


def _save_state(
    folder: Path,
    accelerator: Accelerator,
    trained: dict[str, nn.Parameter],
    best: dict[str, Tensor],
    optimizer: Any,
    progress: dict[str, Any],
) -> None:
    """Unlike `Accelerator.save_state`, this leaves out a frozen encoder, and replaces the last state in one step."""

    def write() -> None:
        try:
            with atomic_folder(folder) as staged:
                save_file(_snapshot(trained), staged / "latest.safetensors")
                save_file(best, staged / "best.safetensors")
                scaler = accelerator.scaler.state_dict() if accelerator.scaler else None
                torch.save({"optimizer": optimizer.state_dict(), "scaler": scaler}, staged / "optimizer.pt")
                (staged / _PROGRESS_FILE).write_text(json.dumps(progress, indent=2), "utf-8")
        except Exception as error:  # on a full disk, safetensors and torch raise errors of their own
            raise OSError(
                f"{folder}: the training state could not be saved ({error}). The last one is untouched."
            ) from error

    on_main_process(write)


def _load_state(
    folder: Path, accelerator: Accelerator, trained: dict[str, nn.Parameter], optimizer: Any
) -> dict[str, Tensor]:
    try:
        _restore(trained, load_file(folder / "latest.safetensors"))
        state = torch.load(folder / "optimizer.pt", map_location="cpu", weights_only=True)
        optimizer.load_state_dict(state["optimizer"])
        if accelerator.scaler and state["scaler"]:
            accelerator.scaler.load_state_dict(state["scaler"])
        return {name: value.clone() for name, value in load_file(folder / "best.safetensors").items()}
    except Exception as error:
        raise OSError(
            f"{folder}: the training state is damaged ({error}). Start afresh with --overwrite_output_dir."
        ) from error


def discard_state(output_dir: str | Path) -> None:
    shutil.rmtree(Path(output_dir, STATE_FOLDER), ignore_errors=True)
