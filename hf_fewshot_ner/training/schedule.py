"""How long the loop runs, and how the learning rate changes meanwhile."""

import math
from dataclasses import dataclass
from fractions import Fraction

_WARMUP_SHARE = 0.08


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """The defaults are those usual for fine-tuning.

    Attributes:
        eval_steps: Steps between validations, each of which also saves the state.
        decay: "linear" down to zero, "step" or "constant".
        warmup_steps: Default: 8% of the run.
        max_seconds: For one process only. If time runs out before the steps do, the rate follows the clock.
    """

    max_steps: int
    eval_steps: int
    seed: int = 0
    decay: str = "linear"
    decay_rate: float = 1.0
    decays_per_step: Fraction = Fraction(0)
    warmup_steps: int | None = None
    weight_decay: float = 0.0
    max_grad_norm: float = 1.0
    max_seconds: float = math.inf

    def rate_factor(self, step: int, seconds: float = 0.0) -> float:
        position = max(step, min(seconds / self.max_seconds, 1) * self.max_steps)
        warmup_steps = _WARMUP_SHARE * self.max_steps if self.warmup_steps is None else self.warmup_steps
        warmup = min(1.0, (position + 1) / (warmup_steps + 1))
        if self.decay == "linear":
            return warmup * (1 - position / self.max_steps)
        return warmup * self.decay_rate ** (int(step * self.decays_per_step) if self.decay == "step" else 0)
