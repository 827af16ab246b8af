"""Train a whole tagger on labelled sentences, by the CRF's loss."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator, PartialState
from torch import Tensor, nn

from ..models.batches import encoder_words, make_batch
from ..models.encoding import WordEncoder, read_layers
from ..models.example import Example
from .loop import Objective, train
from .schedule import Schedule

# Sorting by length saves padding, and this much noise in the lengths gives each epoch other batches.
_LENGTH_NOISE = 0.1
_SAVE_STEPS = 200


@dataclass(frozen=True, kw_only=True)
class FineTuning:
    """The settings of one run.

    Attributes:
        token_dropout: The share of input tokens that are replaced by the mask token.
    """

    epochs: float
    batch_size: int
    learning_rate: float
    head_learning_rate: float
    token_dropout: float = 0.0
    seed: int = 0


class SupervisedObjective(Objective):
    """The mean loss per sentence. Step s always sees the same sentences, however many processes share them."""

    def __init__(self, model: Any, tokenizer: Any, sentences: Sequence[Example], settings: FineTuning) -> None:
        super().__init__()
        self.model, self.sentences, self.settings = model, sentences, settings
        self.context = nn.Parameter(model.context.clone(), requires_grad=model.context.numel() > 0)
        self.steps_per_epoch = math.ceil(len(sentences) / settings.batch_size)
        self._mask_id, self._special_ids = tokenizer.mask_token_id, torch.tensor(tokenizer.all_special_ids)
        self._encode = WordEncoder(model, tokenizer, run=self._run_encoder)
        self._lengths = np.array([len(sentence.text) for sentence in sentences])
        self._epochs: dict[int, list[np.ndarray]] = {}

    def forward(self, step: int) -> Tensor:
        indices, state = self._batch(step), PartialState()
        own = indices[state.process_index :: state.num_processes]
        # A process that has no sentence must still take part in the backward pass.
        sentences = [self.sentences[index] for index in (own if len(own) else indices[:1])]
        types, head = self.model.config.entity_types, self.model.head
        batch = make_batch([sentences], [types], self._encode([encoder_words(sentence) for sentence in sentences]))
        with torch.autocast(batch.features.device.type, enabled=False):
            states = head.prepare(batch.features, batch.is_first)
            loss = self.model.loss(states, batch, self.context, head.transitions(len(types)))
        return loss * len(own) * state.num_processes / len(indices)

    def _batch(self, step: int) -> np.ndarray:
        epoch, index = divmod(step, self.steps_per_epoch)
        if epoch not in self._epochs:
            random = np.random.RandomState([self.settings.seed % 2**32, epoch])
            order = np.argsort(self._lengths * random.lognormal(0, _LENGTH_NOISE, len(self._lengths)))
            batches = np.array_split(order, self.steps_per_epoch)
            self._epochs = {epoch: [batches[index] for index in random.permutation(len(batches))]}
        return self._epochs[epoch][index]

    def _run_encoder(self, **inputs: Tensor) -> Tensor:
        if self.settings.token_dropout and self._mask_id is not None:
            ids = inputs["input_ids"]
            is_hidden = (torch.rand(ids.shape) < self.settings.token_dropout) & ~torch.isin(ids, self._special_ids)
            inputs["input_ids"] = ids.masked_fill(is_hidden, self._mask_id)
        inputs = {name: tensor.to(self.model.device) for name, tensor in inputs.items()}
        return read_layers(self.model.encoder, self.model.config.encoder_layers, **inputs)


def fine_tune(
    accelerator: Accelerator,
    model: Any,
    tokenizer: Any,
    sentences: Sequence[Example],
    settings: FineTuning,
    *,
    max_seconds: float = math.inf,
    dtype: torch.dtype | None = None,
    output_dir: Path | None = None,
) -> None:
    """Train the tagger's encoder, head and context in place."""
    objective = SupervisedObjective(model, tokenizer, sentences, settings)
    objective.autocast(model.device.type, dtype)
    encoder = [weight for weight in model.encoder.parameters() if weight.requires_grad]
    head = [weight for weight in (*model.head.parameters(), objective.context) if weight.requires_grad]
    groups = [{"params": encoder, "lr": settings.learning_rate}, {"params": head, "lr": settings.head_learning_rate}]
    steps = math.ceil(settings.epochs * objective.steps_per_epoch)
    schedule = Schedule(max_steps=steps, eval_steps=_SAVE_STEPS, seed=settings.seed, max_seconds=max_seconds)
    train(accelerator, objective, groups, dict, schedule, output_dir)
    model.eval().context = objective.context.detach()
