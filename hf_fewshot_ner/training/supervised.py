"""Train a model on labelled sentences, by the CRF's loss."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator, PartialState
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedTokenizerBase

from ..models.crf import Transitions, log_partition
from ..models.encoder_words import WordEncoder, read_layers
from ..models.head_batches import EncodedBatch, make_batch
from ..models.modeling_fewshot_ner import FewShotNerForTokenClassification
from ..models.text_example import Example
from .loop import Objective, ParameterGroup, train
from .schedule import Schedule
from .unmerged_encoder import UnmergedEncoder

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
    """The mean loss per sentence. Step s always sees the same sentences, however many processes share them.

    Args:
        soft_labels: For each sentence, a teacher's probabilities [words, tags], which then stand for its labels.
    """

    def __init__(
        self,
        model: FewShotNerForTokenClassification,
        tokenizer: PreTrainedTokenizerBase,
        sentences: Sequence[Example],
        settings: FineTuning,
        dtype: torch.dtype | None = None,
        soft_labels: Sequence[Tensor] | None = None,
    ) -> None:
        super().__init__()
        assert model.context is not None
        self.model = model
        self.sentences = sentences
        self.settings = settings
        self.soft_labels = soft_labels
        self.context = nn.Parameter(model.context.clone(), requires_grad=model.context.numel() > 0)
        self.steps_per_epoch = math.ceil(len(sentences) / settings.batch_size)
        self.unmerged = None
        if model.adapter is not None and model.config.freeze_encoder:
            self.unmerged = UnmergedEncoder(model, dtype)
            self._encode = self.unmerged.word_encoder(model, tokenizer, self._hide_tokens)
        else:
            self._encode = WordEncoder(model, tokenizer, run=self._run_encoder)
            self.autocast(model.device.type, dtype)
        self._mask_id = tokenizer.mask_token_id
        self._special_ids = torch.tensor(tokenizer.all_special_ids)
        self._lengths = np.array([len(sentence.text) for sentence in sentences])
        self._epochs: dict[int, list[np.ndarray]] = {}

    def forward(self, step: int) -> Tensor:
        indices = self._batch(step)
        state = PartialState()
        own = indices[state.process_index :: state.num_processes]
        # A process that has no sentence must still take part in the backward pass.
        chosen = own if len(own) else indices[:1]
        sentences = [self.sentences[index] for index in chosen]
        features = self._encode([sentence.encoder_words for sentence in sentences])
        batch = make_batch([sentences], [self.model.require_types()], features)
        head = self.model.head
        with torch.autocast(batch.features.device.type, enabled=False):
            states = head.prepare(batch.features, batch.is_first)
            if self.soft_labels is None:
                loss = head.loss(states, batch, self.context, head.transitions(batch.num_types))
            else:
                loss = self._soft_loss(states, batch, [self.soft_labels[index] for index in chosen])
        return loss * len(own) * state.num_processes / len(indices)

    def _soft_loss(self, states: object, batch: EncodedBatch, soft_labels: list[Tensor]) -> Tensor:
        """Return the cross-entropy between the teacher's paths and the model's, up to a constant.

        The transitions would need the teacher's probabilities of pairs of tags, so they stay as they are.
        """
        head = self.model.head
        transitions = Transitions(*(scores.detach() for scores in head.transitions(batch.num_types)))
        emissions = batch.by_sentence(head.emissions(states, self.context, batch.num_types))
        targets = pad_sequence(soft_labels, batch_first=True).to(emissions)  # [sentences, words, tags]
        return (log_partition(emissions, batch.mask, transitions) - (targets * emissions).sum((1, 2))).mean()

    def _batch(self, step: int) -> np.ndarray:
        epoch, index = divmod(step, self.steps_per_epoch)
        if epoch not in self._epochs:
            random = np.random.RandomState([self.settings.seed % 2**32, epoch])
            order = np.argsort(self._lengths * random.lognormal(0, _LENGTH_NOISE, len(self._lengths)))
            batches = np.array_split(order, self.steps_per_epoch)
            self._epochs = {epoch: [batches[index] for index in random.permutation(len(batches))]}
        return self._epochs[epoch][index]

    def _hide_tokens(self, ids: Tensor) -> Tensor:
        if not self.settings.token_dropout or self._mask_id is None:
            return ids
        is_hidden = (torch.rand(ids.shape) < self.settings.token_dropout) & ~torch.isin(ids, self._special_ids)
        return ids.masked_fill(is_hidden, self._mask_id)

    def _run_encoder(self, **inputs: Tensor) -> Tensor:
        inputs["input_ids"] = self._hide_tokens(inputs["input_ids"])
        inputs = {name: tensor.to(self.model.device) for name, tensor in inputs.items()}
        return read_layers(self.model.encoder, self.model.config.encoder_layers, **inputs)


def fine_tune(
    accelerator: Accelerator,
    model: FewShotNerForTokenClassification,
    tokenizer: PreTrainedTokenizerBase,
    sentences: Sequence[Example],
    settings: FineTuning,
    *,
    max_seconds: float = math.inf,
    dtype: torch.dtype | None = None,
    output_dir: Path | None = None,
    soft_labels: Sequence[Tensor] | None = None,
) -> None:
    """Train the model's head and context in place, and its encoder or, if that is frozen, its adapter."""
    objective = SupervisedObjective(model, tokenizer, sentences, settings, dtype, soft_labels)
    if objective.unmerged:
        groups = objective.unmerged.parameter_groups(settings.learning_rate)
    else:
        groups = [ParameterGroup(params=_trainable(model.encoder.parameters()), lr=settings.learning_rate)]
    head = _trainable([*model.head.parameters(), objective.context])
    groups.append(ParameterGroup(params=head, lr=settings.head_learning_rate))
    steps = math.ceil(settings.epochs * objective.steps_per_epoch)
    schedule = Schedule(max_steps=steps, eval_steps=_SAVE_STEPS, seed=settings.seed, max_seconds=max_seconds)
    train(accelerator, objective, groups, dict, schedule, output_dir)
    if objective.unmerged:
        objective.unmerged.merge_into(model)
    model.eval()
    model.context = objective.context.detach()


def _trainable(weights: Iterable[nn.Parameter]) -> list[nn.Parameter]:
    return [weight for weight in weights if weight.requires_grad]
