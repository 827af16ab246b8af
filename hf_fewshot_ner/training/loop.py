"""The one Accelerate loop: optimise, validate, keep the best weights, and resume exactly."""

import logging
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypedDict

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed
from torch import Tensor, nn
from tqdm.auto import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from .schedule import Schedule
from .state import Progress, TrainingState, read_progress

logger = logging.getLogger(__name__)

# Loss scaling overflows now and then by design, but an overflow at every scale is a real fault.
_MAX_SKIPPED_STEPS = 30


class ParameterGroup(TypedDict):
    params: list[nn.Parameter]
    lr: float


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


def train(
    accelerator: Accelerator,
    objective: Objective,
    parameter_groups: list[ParameterGroup],
    validate: Callable[[], dict[str, float]],
    schedule: Schedule,
    output_dir: str | Path | None = None,
    identity: dict[str, object] | None = None,
) -> Progress:
    """Train, and leave the objective with the weights whose `score` from `validate` was highest, or with the last.

    Args:
        output_dir: Keeps the state to resume from. With None, nothing is saved.
        identity: Saved with the state, so that the caller can tell its own run from another.
    """
    trained = {name: parameter for name, parameter in objective.named_parameters() if parameter.requires_grad}
    is_fused = accelerator.device.type in ("cpu", "cuda")
    optimizer = torch.optim.Adam(map(dict, parameter_groups), weight_decay=schedule.weight_decay, fused=is_fused)
    rates = [group["lr"] for group in parameter_groups]
    prepared, optimizer = accelerator.prepare(objective, optimizer)
    state = TrainingState(accelerator, trained, optimizer)
    progress = Progress(step=0, best_step=0, best_score=None, history=[], seconds=0.0, identity=None)
    if output_dir and (saved := read_progress(output_dir)):
        progress.update(saved)
        logger.info("Resuming from step %d of %d.", progress["step"], schedule.max_steps)
        state.load(output_dir)
        objective.catch_up(progress["step"] if progress["step"] < schedule.max_steps else 0)
    progress["identity"] = identity

    bar = tqdm(
        range(progress["step"], schedule.max_steps),
        "Training",
        schedule.max_steps,
        initial=progress["step"],
        disable=not accelerator.is_main_process,
        mininterval=1,
    )
    losses: list[float] = []
    skipped = 0
    started = time.monotonic()
    clock = time.process_time()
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
            if not math.isfinite(losses[-1]) or skipped > (_MAX_SKIPPED_STEPS if accelerator.scaler else 0):
                saved_step = progress["step"] if output_dir else 0
                raise FloatingPointError(_divergence(step, losses[-1], saved_step, accelerator))
            optimizer.step()
            optimizer.zero_grad()
            bar.set_postfix(loss=f"{losses[-1]:.2f}", refresh=False)
            is_last = step + 1 == schedule.max_steps or time.monotonic() - started >= schedule.max_seconds
            if (step + 1) % schedule.eval_steps and not is_last:
                continue

            progress["seconds"] += time.process_time() - clock
            metrics = {"loss": sum(losses) / len(losses)} | validate()
            losses.clear()
            accelerator.log(metrics, step=step + 1)
            _record(progress, state, step + 1, metrics)
            if output_dir:
                state.save(output_dir, progress)
            clock = time.process_time()
            if is_last:
                break
    if state.best:
        state.restore(state.best)
    accelerator.free_memory()  # it would hold every run's model and optimiser
    return progress


def _record(progress: Progress, state: TrainingState, step: int, metrics: dict[str, float]) -> None:
    logger.info("Step %d: %s", step, ", ".join(f"{name} {value:.4f}" for name, value in metrics.items()))
    score = metrics.get("score")
    if score is None or progress["best_score"] is None or score > progress["best_score"]:
        progress["best_step"] = step
        progress["best_score"] = score
        state.best = {} if score is None else state.snapshot()
    progress["step"] = step
    progress["history"].append({"step": step} | metrics)


def _divergence(step: int, loss: float, saved_step: int, accelerator: Accelerator) -> str:
    what = "gradient" if math.isfinite(loss) else "loss"
    cause = "Training has diverged. Lower"
    if accelerator.scaler:
        cause = "fp16 may have overflowed: try bf16. Otherwise lower"
    saved = f" The state from step {saved_step} is untouched." if saved_step else ""
    return f"The {what} is not finite at step {step + 1}. {cause} learning_rate or inner_learning_rate.{saved}"
