"""Adapt a masked language model to a domain."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator, PartialState
from torch import Tensor
from transformers import AutoModelForMaskedLM

from ..data.episode_settings import option
from ..data.report import InputError
from ..data.token_blocks import TokenFile
from ..models.encoders import CheckpointError, loading
from ..models.subwords import SubwordBatcher
from .loop import Objective, train
from .masking import MASKING_UNITS, choose_targets, hide
from .processes import map_in_shards
from .schedule import Schedule

logger = logging.getLogger(__name__)

_HELD_OUT_SHARE, _MOST_HELD_OUT_BLOCKS = 0.05, 128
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
        for name in ("mlm_max_tokens", "mlm_epochs", "mlm_batch_size", "mlm_learning_rate"):
            if not getattr(self, name) > 0:
                raise ValueError(f"{name} must be above 0, not {getattr(self, name)}.")
        if not 0 < self.mlm_probability < 1:
            raise ValueError(f"mlm_probability must lie between 0 and 1, not {self.mlm_probability}.")
        if self.mlm_block_size < 2 * _SHORTEST_BLOCK:
            raise ValueError(f"mlm_block_size must be at least {2 * _SHORTEST_BLOCK}, not {self.mlm_block_size}.")


def load_language_model(name: str) -> tuple[Any, set[str]]:
    """Also return the names of the weights that the checkpoint lacks, all of which are in its prediction head."""
    with loading(name):
        model, info = AutoModelForMaskedLM.from_pretrained(name, dtype=torch.float32, output_loading_info=True)
    new = {key for key in info["missing_keys"] if ".pooler." not in key}
    if lost := sorted(key for key in new if key.startswith(f"{model.base_model_prefix}.")):
        raise CheckpointError(f"{name}: {len(lost)} of the encoder's weights are missing, such as {lost[0]}.")
    return model, new


def logits_at(model: Any, targets: Tensor, **inputs: Tensor) -> tuple[Tensor, Tensor]:
    """Return the last states and the logits at the targets alone, which spares the costly head all other tokens."""
    states = []

    def keep_targets(module: Any, arguments: Any, output: Any) -> Any:
        states.append(output.last_hidden_state[targets])
        output.last_hidden_state = states[0][None]
        return output

    with model.base_model.register_forward_hook(keep_targets):
        logits = model(**inputs).logits[0]
    return states[0], logits


def masked_losses(model: Any, input_ids: Tensor, targets: Tensor, labels: Tensor) -> Tensor:
    _, logits = logits_at(model, targets, input_ids=input_ids)
    return torch.nn.functional.cross_entropy(logits.float(), labels, reduction="none")


class MlmObjective(Objective):
    """The last blocks are held out. A block's place and mask depend on the seed alone, not on the process."""

    def __init__(self, model: Any, tokenizer: Any, corpus: TokenFile, arguments: MlmArguments, seed: int) -> None:
        super().__init__()
        if tokenizer.mask_token_id is None:
            raise InputError(f"{model.name_or_path}: its tokenizer has no mask token, so MLM is not possible.")
        self.model, self.corpus, self.arguments, self.seed = model, corpus, arguments, seed % 2**32
        if model.device.type == "cpu":  # where the fused kernel's backward pass is slow in bf16
            model.set_attn_implementation("eager")
        self._mask_id, self._special_ids = tokenizer.mask_token_id, tokenizer.all_special_ids
        self._text_ids = np.setdiff1d(np.arange(len(tokenizer)), self._special_ids)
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
        blocks, state = np.array_split(order, self.steps_per_epoch)[batch], PartialState()
        own = blocks[state.process_index :: state.num_processes]
        # A process that has no block must still take part in the backward pass.
        losses = self._losses(own if len(own) else blocks[:1], [self.seed, epoch + 1])
        return losses.sum() / max(len(losses), 1) * len(own) * state.num_processes / len(blocks)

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
        inputs, targets = ids.copy(), np.zeros_like(starts_word)
        for row, block in enumerate(blocks):
            random, is_text = np.random.RandomState([*seed, block]), ~np.isin(ids[row], self._special_ids)
            unit, share = self.arguments.masking, self.arguments.mlm_probability
            targets[row] = choose_targets(starts_word[row], is_text, unit, share, random)
            inputs[row] = hide(ids[row], targets[row], self._mask_id, self._text_ids, random)
        prefix, suffix = self._batcher.prefix, self._batcher.suffix
        wrapped = np.array([[*prefix, *row, *suffix] for row in inputs.tolist()])
        arrays = wrapped, np.pad(targets, ((0, 0), (len(prefix), len(suffix)))), ids[targets]
        return masked_losses(self.model, *(torch.from_numpy(array).to(self.model.device) for array in arrays))


def train_language_model(
    accelerator: Accelerator,
    objective: MlmObjective,
    new_weights: set[str],
    *,
    save_steps: int = 100,
    max_seconds: float = math.inf,
    output_dir: Path | None = None,
) -> dict[str, Any]:
    """Train the objective's model in place, and return its held-out perplexity before and after."""
    arguments, corpus = objective.arguments, objective.corpus
    groups: dict[float, list[Tensor]] = {}
    for name, weight in objective.model.named_parameters():
        groups.setdefault(_NEW_HEAD_LEARNING_RATE if name in new_weights else arguments.mlm_learning_rate, []).append(
            weight
        )
    with accelerator.autocast():
        before = objective.perplexity()
    logger.info(
        "MLM on %s tokens (%s words). Held-out perplexity: %.2f.", f"{corpus.tokens:,}", f"{corpus.words:,}", before
    )
    schedule = Schedule(
        max_steps=objective.steps_per_epoch * arguments.mlm_epochs,
        eval_steps=save_steps,
        seed=objective.seed,
        max_seconds=max_seconds,
    )
    train(
        accelerator,
        objective,
        [{"params": params, "lr": rate} for rate, params in groups.items()],
        dict,
        schedule,
        output_dir,
    )
    with accelerator.autocast():
        after = objective.perplexity()
    logger.info("Held-out perplexity after MLM: %.2f.", after)
    return {"perplexity_before": before, "perplexity_after": after, "tokens": corpus.tokens, "words": corpus.words}
