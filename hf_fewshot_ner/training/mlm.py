"""Adapt a masked language model to a domain."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypedDict

import numpy as np
import torch
from accelerate import Accelerator, PartialState
from torch import Tensor, nn
from transformers import AutoModelForMaskedLM, PreTrainedModel, PreTrainedTokenizerBase
from transformers.modeling_outputs import BaseModelOutput

from ..data.flags import option, require_positive
from ..data.report import InputError
from ..data.token_blocks import TokenFile
from ..models.checkpoint_errors import loading
from ..models.checkpoint_files import CheckpointError
from ..models.encoder_loading import HubOptions
from ..models.encoder_subwords import SubwordBatcher
from .loop import Objective, ParameterGroup, train
from .masking import MASKING_UNITS, NOT_A_TARGET, Masker
from .processes import map_in_shards
from .schedule import Schedule

logger = logging.getLogger(__name__)

_HELD_OUT_SHARE = 0.05
_MOST_HELD_OUT_BLOCKS = 128
_SHORTEST_BLOCK = 8
_NEW_HEAD_LEARNING_RATE = 1e-3


@dataclass(kw_only=True)
class MlmArguments:
    mlm_max_tokens: int = option(1_000_000, "The token budget. The corpus is read from its start up to this.")
    mlm_epochs: int = option(1, "Passes over those tokens. Dropout is on only if there are several.")
    masking: str = option("subword", "What is masked as one unit.", MASKING_UNITS)
    mlm_probability: float = option(0.15, "The share of tokens to predict.")
    mlm_block_size: int = option(128, "Tokens in each packed sequence.")
    mlm_batch_size: int = option(16, "Sequences in each step, over all processes.")
    mlm_learning_rate: float = option(5e-5, "The peak of a linear schedule.")

    def __post_init__(self) -> None:
        require_positive(self, "mlm_max_tokens", "mlm_epochs", "mlm_batch_size", "mlm_learning_rate")
        if not 0 < self.mlm_probability < 1:
            raise ValueError(f"mlm_probability must lie between 0 and 1, not {self.mlm_probability}.")
        if self.mlm_block_size < 2 * _SHORTEST_BLOCK:
            raise ValueError(f"mlm_block_size must be at least {2 * _SHORTEST_BLOCK}, not {self.mlm_block_size}.")


class LanguageModel(NamedTuple):
    """`new_weights` names those that the checkpoint lacks, all of which are in its prediction head."""

    model: PreTrainedModel
    new_weights: set[str]


class MlmResult(TypedDict):
    """The perplexities are on held-out text. `tokens` and `words` are the amount that was read."""

    perplexity_before: float
    perplexity_after: float
    tokens: int
    words: int


def load_language_model(name: str, options: HubOptions | None = None) -> LanguageModel:
    with loading(name):
        model, info = AutoModelForMaskedLM.from_pretrained(
            name, dtype=torch.float32, output_loading_info=True, **options or {}
        )
    new = {key for key in info["missing_keys"] if ".pooler." not in key}
    if lost := sorted(key for key in new if key.startswith(f"{model.base_model_prefix}.")):
        raise CheckpointError(f"{name}: {len(lost)} of the encoder's weights are missing, such as {lost[0]}.")
    return LanguageModel(model, new)


def logits_at(model: PreTrainedModel, targets: Tensor, **inputs: Tensor) -> tuple[Tensor, Tensor]:
    """Return the last states and the logits at the targets alone, which spares the costly head all other tokens."""
    states = []

    def keep_targets(module: nn.Module, arguments: object, output: BaseModelOutput) -> BaseModelOutput:
        assert output.last_hidden_state is not None
        states.append(output.last_hidden_state[targets])
        output.last_hidden_state = states[0][None]
        return output

    with model.base_model.register_forward_hook(keep_targets):
        logits = model(**inputs).logits[0]
    return states[0], logits


def masked_losses(model: PreTrainedModel, input_ids: Tensor, targets: Tensor, labels: Tensor) -> Tensor:
    _, logits = logits_at(model, targets, input_ids=input_ids)
    return torch.nn.functional.cross_entropy(logits.float(), labels, reduction="none")


class MlmObjective(Objective):
    """The last blocks are held out. A block's place and mask depend on the seed alone, not on the process."""

    def __init__(
        self,
        model: PreTrainedModel,
        tokenizer: PreTrainedTokenizerBase,
        corpus: TokenFile,
        arguments: MlmArguments,
        seed: int,
    ) -> None:
        super().__init__()
        if tokenizer.mask_token_id is None:
            raise InputError(f"{model.name_or_path}: its tokenizer has no mask token, so MLM is not possible.")
        self.model = model
        self.corpus = corpus
        self.arguments = arguments
        self.seed = seed % 2**32
        if model.device.type == "cpu":  # where the fused kernel's backward pass is slow in bf16
            model.set_attn_implementation("eager")
        self._mask = Masker(tokenizer, arguments.masking, arguments.mlm_probability)
        self._batcher = SubwordBatcher(tokenizer, getattr(model.config, "max_position_embeddings", None))
        size = arguments.mlm_block_size - len(self._batcher.prefix) - len(self._batcher.suffix)
        if size > self._batcher.max_tokens:
            raise InputError(f"mlm_block_size is {arguments.mlm_block_size}, which is more than this model reads.")
        self.size = min(size, corpus.tokens // 2)
        if self.size < _SHORTEST_BLOCK:
            raise InputError(f"The domain corpus has {corpus.tokens} tokens, which is too few for MLM.")
        total = corpus.tokens // self.size
        self.held_out = range(total - min(math.ceil(_HELD_OUT_SHARE * total), _MOST_HELD_OUT_BLOCKS), total)
        self.steps_per_epoch = math.ceil(self.held_out.start / arguments.mlm_batch_size)

    def train(self, mode: bool = True) -> "MlmObjective":
        # One pass cannot overfit, and on a CPU dropout takes a tenth of the time.
        return super().train(mode and self.arguments.mlm_epochs > 1)

    def forward(self, step: int) -> Tensor:
        epoch, batch = divmod(step, self.steps_per_epoch)
        order = np.random.RandomState([self.seed, epoch]).permutation(self.held_out.start)
        blocks = np.array_split(order, self.steps_per_epoch)[batch]
        state = PartialState()
        own = blocks[state.process_index :: state.num_processes]
        # A process that has no block must still take part in the backward pass.
        losses = self._losses(own if len(own) else blocks[:1], [self.seed, epoch + 1])
        # The expected count, unlike the true one, needs no word from the other processes.
        targets = len(blocks) * self.size * self.arguments.mlm_probability
        return losses.sum() * bool(len(own)) * state.num_processes / targets

    @torch.no_grad()
    def perplexity(self) -> float:
        """Return the exponentiated mean loss of the held-out targets, whose masks never change."""
        size = self.arguments.mlm_batch_size
        batches = [self.held_out[start : start + size] for start in range(0, len(self.held_out), size)]
        self.eval()
        losses = map_in_shards(lambda own: [self._losses(blocks, [0, 0]).cpu() for blocks in own], batches)
        return float(torch.cat(losses).mean().exp())

    def _losses(self, blocks: Sequence[int] | np.ndarray, seed: list[int]) -> Tensor:
        ids, starts_word = self.corpus.blocks(list(blocks), self.size)
        prefix, suffix = self._batcher.prefix, self._batcher.suffix
        input_rows, label_rows = [], []
        for row, block in enumerate(blocks):
            inputs, labels = self._mask(ids[row], starts_word[row], [*seed, int(block)])
            input_rows.append([*prefix, *inputs.tolist(), *suffix])
            label_rows.append(np.pad(labels, (len(prefix), len(suffix)), constant_values=NOT_A_TARGET))
        input_ids = torch.tensor(input_rows, device=self.model.device)
        label_ids = torch.from_numpy(np.stack(label_rows)).to(self.model.device)
        targets = label_ids != NOT_A_TARGET
        return masked_losses(self.model, input_ids, targets, label_ids[targets])


def train_language_model(
    accelerator: Accelerator,
    objective: MlmObjective,
    new_weights: set[str],
    *,
    save_steps: int = 100,
    output_dir: Path | None = None,
) -> MlmResult:
    """Train the objective's model in place, and return its held-out perplexity before and after."""
    arguments, corpus = objective.arguments, objective.corpus
    by_rate: dict[float, list[nn.Parameter]] = {}
    for name, weight in objective.model.named_parameters():
        rate = _NEW_HEAD_LEARNING_RATE if name in new_weights else arguments.mlm_learning_rate
        by_rate.setdefault(rate, []).append(weight)
    groups = [ParameterGroup(params=weights, lr=rate) for rate, weights in by_rate.items()]
    with accelerator.autocast():
        before = objective.perplexity()
    logger.info(
        "MLM on %s tokens (%s words). Held-out perplexity: %.2f.", f"{corpus.tokens:,}", f"{corpus.words:,}", before
    )
    steps = objective.steps_per_epoch * arguments.mlm_epochs
    schedule = Schedule(max_steps=steps, eval_steps=save_steps, seed=objective.seed)
    train(accelerator, objective, groups, dict, schedule, output_dir)
    with accelerator.autocast():
        after = objective.perplexity()
    logger.info("Held-out perplexity after MLM: %.2f.", after)
    return {"perplexity_before": before, "perplexity_after": after, "tokens": corpus.tokens, "words": corpus.words}
