"""The tagger: an encoder, a head and a CRF. Its parameters are θ; the context φ is an argument or a buffer."""

import copy
import os
from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModel, AutoModelForTokenClassification, AutoTokenizer, PreTrainedModel
from transformers.modeling_outputs import TokenClassifierOutput

from .batches import EncodedBatch
from .checkpoints import load_model, push, save
from .configuration_char_gru import CharGruConfig
from .configuration_fewshot_ner import FewShotNerConfig
from .crf import Transitions, negative_log_likelihood
from .encoders import build_encoder
from .encoding import pool_words, read_layers
from .heads import ConcatHead, FilmHead, Head
from .linear_head import LinearHead
from .modeling_char_gru import CharGruModel
from .per_type_head import PerTypeHead
from .tokenization_char_gru import CharGruTokenizer

_HEADS = {"per_type": PerTypeHead, "film": FilmHead, "concat": ConcatHead, "linear": LinearHead}


class FewShotNerForTokenClassification(PreTrainedModel):
    """Use it through `NerPipeline`, which splits words and decodes with the CRF."""

    config_class = FewShotNerConfig
    config: FewShotNerConfig
    base_model_prefix = "fewshot_ner"
    # The encoder checks its own attention implementation.
    _supports_sdpa = True
    context: Tensor | None

    def __init__(self, config: FewShotNerConfig, encoder: nn.Module | None = None) -> None:
        super().__init__(config)
        self.encoder: Any = build_encoder(config.encoder_config) if encoder is None else encoder
        self.head: Head = _HEADS[config.head](config)
        types = config.entity_types
        self.register_buffer("context", torch.zeros(1, *self.head.context_shape(len(types))) if types else None)
        if encoder is not None:
            for module in encoder.modules():
                module._is_hf_initialized = True  # type: ignore[assignment]
        self.post_init()
        self.train()

    def _init_weights(self, module: nn.Module) -> None:
        if module is self.head:
            self.head.reset_parameters()

    def get_input_embeddings(self) -> nn.Module:
        return self.encoder.get_input_embeddings()

    def train(self, mode: bool = True) -> Self:
        self.training = mode
        self.head.train(mode)
        self.encoder.train(mode and not self.config.freeze_encoder)
        if self.config.freeze_encoder:
            self.encoder.requires_grad_(False)
        return self

    def loss(
        self, states: Any, batch: EncodedBatch, context: Tensor, transitions: Transitions, miss_margin: float = 0.0
    ) -> Tensor:
        """Return the sum over tasks of each one's mean loss per sentence."""
        emissions = self.head.emissions(states, context, batch.num_types)
        if miss_margin:
            # Doubt about an entity's type splits its probability, and the best path then takes `O`. This offsets that.
            is_start = (batch.labels > 0) & (batch.labels % 2 == 1)
            emissions = emissions + nn.functional.pad(miss_margin * is_start[..., None], (0, emissions.shape[-1] - 1))
        emissions = batch.by_sentence(emissions)
        return (negative_log_likelihood(emissions, batch.crf_labels, batch.mask, transitions) * batch.weights).sum()

    def adapt_context(self, support: EncodedBatch, *, steps: int) -> Tensor:
        """Fit one context per task by gradient descent on its support set (FEWNER, eq. 5)."""
        is_differentiated = torch.is_grad_enabled()
        states = self.head.prepare(support.features, support.is_first)
        transitions, step_size = self.head.transitions(support.num_types), self.head.step_size(support.num_types)
        context = self.head.initial_context(states, support)  # [tasks, ...]
        for _ in range(steps):
            with torch.enable_grad():
                context = context if context.requires_grad else context.detach().requires_grad_()
                loss = self.loss(states, support, context, transitions)
                # A task's loss depends on its own context alone, so the gradient of the sum holds each task's.
                (gradient,) = torch.autograd.grad(
                    loss, context, create_graph=is_differentiated and not self.config.first_order
                )
            context = context - step_size * gradient
        return context

    def meta_loss(self, support: EncodedBatch, query: EncodedBatch) -> Tensor:
        """Return the tasks' mean query loss after adaptation (FEWNER, eq. 6)."""
        context = self.adapt_context(support, steps=self.config.train_inner_steps)
        states = self.head.prepare(query.features, query.is_first)
        transitions = self.head.transitions(query.num_types)
        return self.loss(states, query, context, transitions, self.config.miss_margin) / len(context)

    def with_context(self, types: Sequence[str], context: Tensor, head: Head | None = None) -> Self:
        """Return a tagger for these types that shares this one's weights."""
        tagger = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, dict | set):  # the registries of modules, buffers and hooks
                setattr(tagger, name, copy.copy(value))
        tagger.config = copy.deepcopy(self.config)
        tagger.config.set_entity_types(list(types))
        tagger.head = head or self.head
        tagger.context = context.detach()
        return tagger

    def require_types(self) -> list[str]:
        if not self.config.entity_types:
            raise ValueError(
                "This checkpoint is not adapted to any entity types yet. Give it a few labelled sentences first, with "
                "`hf-fewshot-ner adapt` or `NerPipeline.adapt`."
            )
        return self.config.entity_types

    def word_emissions(self, features: Tensor, counts: Sequence[int]) -> Tensor:
        """[words, layers, hidden] -> [words, tags], for sentences of these lengths end to end."""
        num_types = len(self.require_types())
        assert self.context is not None
        is_first = torch.zeros(len(features) + 1, dtype=torch.bool).index_fill(
            0, torch.tensor([0, *counts]).cumsum(0), True
        )
        states = self.head.prepare(features[None].to(self.context), is_first[None, :-1].to(self.context.device))
        return self.head.emissions(states, self.context, num_types)[0].contiguous()

    def transitions(self) -> Transitions:
        return self.head.transitions(len(self.require_types()))

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        word_ids: Tensor | None = None,
        labels: Tensor | None = None,
        **inputs: Any,
    ) -> TokenClassifierOutput:
        """Return the CRF's emissions as `logits` [batch, words, tags], and its loss if there are labels.

        Args:
            word_ids: [batch, tokens]; each token's word, and -1 at special tokens and padding.
            labels: [batch, words]; tag ids, with -100 where the label is unknown.
        """
        if word_ids is None:
            raise ValueError(
                "This model tags words with a CRF, and an argmax over subwords would be wrong. Use "
                "hf_fewshot_ner.NerPipeline, or pass trust_remote_code=True or pipeline_class=NerPipeline to "
                "transformers.pipeline with the checkpoint's name. To call the model itself, pass word_ids."
            )
        spelling = {name: inputs[name] for name in ("char_ids", "spelling_ids") if name in inputs}
        attention_mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        states = read_layers(
            self.encoder, self.config.encoder_layers, input_ids=input_ids, attention_mask=attention_mask, **spelling
        )
        lengths = word_ids.amax(1) + 1
        counts = lengths.tolist()
        logits = pad_sequence(
            list(self.word_emissions(pool_words(states, word_ids, counts), counts).split(counts)), batch_first=True
        )
        if labels is None:
            return TokenClassifierOutput(logits=logits)
        mask = torch.arange(logits.shape[1], device=logits.device) < lengths[:, None]
        loss = negative_log_likelihood(logits, labels[:, : logits.shape[1]], mask, self.transitions()).mean()
        return TokenClassifierOutput(loss=loss.float(), logits=logits)

    @classmethod
    def from_pretrained(
        cls, pretrained_model_name_or_path: Any, *args: Any, encoder_name: str | None = None, **kwargs: Any
    ) -> Any:
        """Load a whole or a thin checkpoint. `encoder_name` says where a thin one's encoder is, if it has moved."""
        return load_model(cls, super().from_pretrained, pretrained_model_name_or_path, encoder_name, args, kwargs)

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:  # type: ignore[override]
        """Save whole or not at all. Takes `thin` and `overwrite`, as `NerPipeline.save_pretrained` does."""
        save(self, save_directory, **kwargs)

    def push_to_hub(self, repo_id: str, **kwargs: Any) -> Any:
        return push(self, repo_id, **kwargs)


FewShotNerConfig.register_for_auto_class()
FewShotNerForTokenClassification.register_for_auto_class("AutoModelForTokenClassification")
CharGruTokenizer.register_for_auto_class()
# A checkpoint's copy of this file must not displace the package's classes.
if not __name__.startswith("transformers_modules"):
    AutoConfig.register(CharGruConfig.model_type, CharGruConfig, exist_ok=True)
    AutoConfig.register(FewShotNerConfig.model_type, FewShotNerConfig, exist_ok=True)
    AutoModel.register(CharGruConfig, CharGruModel, exist_ok=True)
    AutoModelForTokenClassification.register(FewShotNerConfig, FewShotNerForTokenClassification, exist_ok=True)
    AutoTokenizer.register(CharGruConfig, CharGruTokenizer, exist_ok=True)
