"""Load a checkpoint with the back end that it was saved for."""

import os

import torch

from ..models.checkpoint_assembly import checkpoint_location
from ..models.checkpoint_loading import read_settings
from ..models.forwarded import Forwarded
from ..models.pipeline_ner import NerPipeline
from .onnx_pipeline import OnnxNerPipeline


def load_any(
    name: str | os.PathLike[str] | None,
    *,
    device: int | str | torch.device | None = None,
    precision: str = "auto",
    encoder_name: str | None = None,
    **options: Forwarded,
) -> NerPipeline:
    name = checkpoint_location(name)
    if read_settings(name, options).get("onnx_encoder"):
        if precision not in ("auto", "fp32") or str(device or "cpu").split(":")[0] != "cpu":
            raise ValueError(f"{name}: an ONNX export runs on the CPU, at the precision it was made with.")
        return OnnxNerPipeline.from_pretrained(name, **options)
    return NerPipeline.from_pretrained(name, device=device, precision=precision, encoder_name=encoder_name, **options)
