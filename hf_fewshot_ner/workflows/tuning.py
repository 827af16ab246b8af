"""Train a copy of a tagger: its head, its context, and its adapter or, where there is none, its whole encoder."""

import copy
from collections.abc import Sequence

import torch
from accelerate import Accelerator
from torch import Tensor

from ..models.encoder_precision import half_dtype
from ..models.pipeline_ner import NerPipeline
from ..models.text_example import Example
from ..training.supervised import FineTuning, fine_tune


def tuned_copy(
    tagger: NerPipeline,
    sentences: Sequence[Example],
    settings: FineTuning,
    seconds: float,
    soft_labels: Sequence[Tensor] | None = None,
) -> NerPipeline:
    model = tagger.model.derive(freeze_encoder=tagger.model.adapter is not None)
    model.head = copy.deepcopy(model.head).requires_grad_(True)
    if model.adapter is None:
        model.encoder = copy.deepcopy(model.encoder).requires_grad_(True)
        # Few of the word embeddings would get a gradient, but Adam would spend a tenth of the time on them all.
        model.get_input_embeddings().requires_grad_(False)
    fine_tune(
        Accelerator(device_placement=False),
        model,
        tagger.tokenizer,
        sentences,
        settings,
        max_seconds=max(seconds, 1e-3),
        dtype=training_dtype(tagger),
        soft_labels=soft_labels,
    )
    return tagger.derive(model)


def training_dtype(pipeline: NerPipeline) -> torch.dtype | None:
    """fp16 would need loss scaling, so it trains in float32."""
    dtype = half_dtype(pipeline.word_encoder.precision, pipeline.device.type, pipeline.model.config.encoder_width)
    return dtype if dtype is torch.bfloat16 else None
