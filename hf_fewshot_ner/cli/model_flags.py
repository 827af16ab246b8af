"""The flags of every command that runs a model."""

import argparse
import math
import os
from typing import Any


def add_model_flags(parser: argparse.ArgumentParser, *, threshold_help: str = "drop entities that score lower") -> None:
    add = parser.add_argument_group("model").add_argument
    add("--threshold", type=_probability, metavar="P", help=threshold_help)
    add("--device", help="such as cpu, cuda or cuda:1 (default: a GPU if there is one)")
    add(
        "--precision",
        choices=("auto", "fp32", "bf16", "fp16"),
        default="auto",
        help="the encoder's (default: bf16 where the hardware has it)",
    )
    add_checkpoint_flags(add)


def add_checkpoint_flags(add: Any) -> None:
    add("--revision", help="a branch, tag or commit on the Hub")
    add("--encoder-name", metavar="PATH", help="where a thin checkpoint's encoder is, if it has moved")


def positive_number(value: str) -> float:
    try:
        if 0 < float(value) < math.inf:
            return float(value)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{value!r} is not a number above 0")


def load_pipeline(arguments: argparse.Namespace) -> Any:
    """Load any kind of checkpoint. Under `accelerate launch`, each process takes its own device."""
    from accelerate import PartialState
    from accelerate.utils import parse_flag_from_env

    from ..backends.loading import load_any

    device = _checked_device(arguments.device) if arguments.device else None
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        device = PartialState(cpu=parse_flag_from_env("ACCELERATE_USE_CPU") or arguments.device == "cpu").device
    options = {name: getattr(arguments, name) for name in ("precision", "threshold", "revision", "encoder_name")}
    return load_any(arguments.model, device=device, **options)


def load_adapted_pipeline(arguments: argparse.Namespace) -> Any:
    tagger = load_pipeline(arguments)
    try:
        tagger.model.require_types()
    except ValueError as error:
        raise ValueError(f"{arguments.model}: {error}") from None
    return tagger


def _checked_device(name: str) -> Any:
    import torch

    try:
        return torch.empty(0, device=f"cuda:{name}" if name.isdecimal() else name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(f"The device {name!r} cannot be used: {str(error).splitlines()[0]}") from None


def _probability(value: str) -> float:
    try:
        if 0 <= float(value) <= 1:
            return float(value)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{value!r} is not a number from 0 to 1")
