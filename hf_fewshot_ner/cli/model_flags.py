"""The flags of every command that runs a model."""

import argparse
import math
from typing import TYPE_CHECKING

from ..workflows.process_group import count_processes

if TYPE_CHECKING:
    import torch

    from ..models.pipeline_ner import NerPipeline
    from ..workflows.tagging import AnyTagger


def add_model_flags(parser: argparse.ArgumentParser, *, threshold_help: str = "drop entities that score lower") -> None:
    group = parser.add_argument_group("model")
    add = group.add_argument
    add("--threshold", type=_probability, metavar="P", help=threshold_help)
    add("--device", help="such as cpu, cuda or cuda:1 (default: a GPU if there is one)")
    add(
        "--precision",
        choices=("auto", "fp32", "bf16", "fp16"),
        default="auto",
        help="the encoder's (default: bf16 where the hardware has it)",
    )
    add_checkpoint_flags(group)


def add_checkpoint_flags(flags: argparse._ActionsContainer) -> None:
    add = flags.add_argument
    add("--revision", help="a branch, tag or commit on the Hub")
    add("--encoder-name", metavar="PATH", help="where a thin checkpoint's encoder is, if it has moved")


def positive_number(value: str) -> float:
    try:
        if 0 < float(value) < math.inf:
            return float(value)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{value!r} is not a number above 0")


def load_pipeline(arguments: argparse.Namespace, name: str | None = None) -> "NerPipeline":
    """Load `arguments.model`, or this name. Under `accelerate launch`, each process takes its own device."""
    from ..backends.loading import load_any

    device = _checked_device(arguments.device) if arguments.device else None
    if count_processes() > 1:
        from accelerate import PartialState
        from accelerate.utils import parse_flag_from_env

        device = PartialState(cpu=parse_flag_from_env("ACCELERATE_USE_CPU") or arguments.device == "cpu").device
    options = {flag: getattr(arguments, flag) for flag in ("precision", "threshold", "revision", "encoder_name")}
    return load_any(name or arguments.model, device=device, **options)


def load_tagger(arguments: argparse.Namespace) -> "AnyTagger":
    """Load `arguments.model` to tag with. An export needs no torch."""
    from ..runtime import Tagger
    from ..runtime.files import is_runnable

    is_plain = arguments.precision in ("auto", "fp32") and arguments.device in (None, "cpu") and count_processes() == 1
    if is_plain and is_runnable(arguments.model, revision=arguments.revision):
        return Tagger(arguments.model, threshold=arguments.threshold, revision=arguments.revision)
    return load_adapted_pipeline(arguments)


def load_adapted_pipeline(arguments: argparse.Namespace) -> "NerPipeline":
    tagger = load_pipeline(arguments)
    try:
        tagger.model.require_types()
    except ValueError as error:
        raise ValueError(f"{arguments.model}: {error}") from None
    return tagger


def _checked_device(name: str) -> "torch.device":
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
