"""The model: an encoder, a head and a CRF. Its parameters are θ; the context φ is an argument or a buffer."""

import copy
import os
from collections.abc import Sequence
from typing import Self, cast

import torch
from huggingface_hub import CommitInfo
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModel, AutoModelForTokenClassification, AutoTokenizer, PreTrainedModel
from transformers.modeling_outputs import TokenClassifierOutput

from .checkpoint_errors import loading
from .checkpoint_files import CheckpointError
from .checkpoint_hub import push
from .checkpoint_loading import (
    Name,
    fill_weights,
    latest_version,
    loaded_thin_config,
    read_config,
    read_weights,
    require_weights,
    thin_encoder,
)
from .checkpoint_saving import save
from .configuration_char_gru import CharGruConfig
from .configuration_fewshot_ner import FewShotNerConfig
from .crf import Transitions, negative_log_likelihood
from .encoder_adapter import Adapter
from .encoder_loading import build_encoder, weight_digest
from .encoder_sharing import without_capturing_hooks
from .encoder_words import pool_words, read_layers
from .forwarded import Forwarded
from .head_base import Head
from .head_batches import EncodedBatch
from .head_registry import head_class
from .modeling_char_gru import CharGruModel
from .tokenization_char_gru import CharGruTokenizer


class FewShotNerForTokenClassification(PreTrainedModel):
    """An encoder, a head and a CRF. Use it through `NerPipeline`, which splits words and decodes with the CRF.

    Args:
        config: Its settings.
        encoder: One that is loaded already, with any adapter merged in. Default: a new one, with random weights.

    Raises:
        ValueError: If the config names an unknown head.
    """

    config_class = FewShotNerConfig
    config: FewShotNerConfig
    base_model_prefix = "fewshot_ner"
    # The encoder checks its own attention implementation.
    _supports_sdpa = True
    context: Tensor | None
    inner_context: Tensor | None

    def __init__(self, config: FewShotNerConfig, encoder: nn.Module | None = None) -> None:
        super().__init__(config)
        self.encoder: nn.Module = build_encoder(config) if encoder is None else encoder
        self.adapter: Adapter | None = None
        if config.adapter_rank:
            self.adapter = Adapter(self.encoder, config)
        self.head: Head = head_class(config.head)(config)
        types = config.entity_types
        self.register_buffer("context", torch.zeros(1, *self.head.context_shape(len(types))) if types else None)
        is_nested = config.is_nested and self.context is not None
        self.register_buffer("inner_context", self.context.clone() if is_nested else None)  # type: ignore[union-attr]
        if encoder is not None:
            for module in encoder.modules():
                module._is_hf_initialized = True  # type: ignore[assignment]
        self.post_init()
        self.train()

    def __getstate__(self) -> dict[str, object]:
        modules = self._modules | {"encoder": without_capturing_hooks(self.encoder)}
        return super().__getstate__() | {"_modules": modules}

    def __setstate__(self, state: dict[str, object]) -> None:
        super().__setstate__(state)
        if isinstance(self.encoder, PreTrainedModel):
            # transformers gives hidden states only for a class that has been built once in this process.
            with torch.device("meta"):
                type(self.encoder)(copy.deepcopy(self.encoder.config))

    def _init_weights(self, module: nn.Module) -> None:
        if module is self.head:
            self.head.reset_parameters()
        elif self.adapter is not None and module is self.adapter:
            self.adapter.reset_parameters()

    @property
    def pretrained_encoder(self) -> PreTrainedModel:
        """The encoder, which is a model of transformers in all but an export."""
        return cast(PreTrainedModel, self.encoder)

    @property
    def has_fixed_features(self) -> bool:
        """Whether a sentence's features will stay the same, so that they may be cached."""
        return not any(weight.requires_grad for weight in self.encoder.parameters())

    def get_input_embeddings(self) -> nn.Module:
        return self.pretrained_encoder.get_input_embeddings()

    def train(self, mode: bool = True) -> Self:
        self.training = mode
        self.head.train(mode)
        self.encoder.train(mode and not self.config.freeze_encoder)
        if self.config.freeze_encoder:
            self.encoder.requires_grad_(False)
        elif mode:
            self.config.encoder_is_trained = True
        if self.adapter is not None:  # it is merged in, and learns only as part of an `UnmergedEncoder`
            self.adapter.requires_grad_(False)
        return self

    def loss(
        self, states: object, batch: EncodedBatch, context: Tensor, transitions: Transitions, miss_margin: float = 0.0
    ) -> Tensor:
        """Return the sum over tasks of each one's mean loss per sentence, given the head's `states`."""
        return self.head.loss(states, batch, context, transitions, miss_margin)

    def adapt_context(self, support: EncodedBatch, *, steps: int) -> Tensor:
        """Fit one context per task by `steps` of gradient descent on its `support` set (FEWNER, eq. 5)."""
        is_second_order = torch.is_grad_enabled() and not self.config.first_order
        states = self.head.prepare(support.features, support.is_first)
        start = self.head.initial_context(states, support)  # [tasks, ...]
        return self.head.descend(states, support, start, steps=steps, is_second_order=is_second_order)

    def meta_loss(self, support: EncodedBatch, query: EncodedBatch) -> Tensor:
        """Return the tasks' mean loss on `query` after adapting to `support` (FEWNER, eq. 6)."""
        context = self.adapt_context(support, steps=self.config.train_inner_steps)
        states = self.head.prepare(query.features, query.is_first)
        transitions = self.head.transitions(query.num_types)
        return self.head.loss(states, query, context, transitions, self.config.miss_margin) / len(context)

    def derive(self, **settings: object) -> Self:
        """Return a model that shares this one's weights, but has its own config with these `settings`.

        Its encoder, head and context can be replaced without any effect on this one.
        """
        derived = object.__new__(type(self))
        for name, value in vars(self).items():
            is_registry = isinstance(value, dict | set)  # of modules, buffers or hooks
            vars(derived)[name] = copy.copy(value) if is_registry else value
        derived.config = copy.deepcopy(self.config)
        derived.config.update(settings)
        return derived

    def add_adapter_of_rank(self, rank: int, layers: Sequence[int] | None = None) -> None:
        """Give the model an adapter that changes nothing yet, on these `layers` or on all that are run."""
        if self.config.can_be_thin:
            self.config.base_encoder_digest = weight_digest(self.encoder.parameters())
        self.config.adapter_rank = rank
        self.config.adapter_layers = list(layers or range(1, max(self.config.encoder_layers) + 1))
        self.adapter = Adapter(self.encoder, self.config).requires_grad_(False)
        self.adapter.reset_parameters()
        self.encoder = self.adapter.merged_into(self.encoder)

    def with_context(self, types: Sequence[str], context: Tensor, head: Head | None = None) -> Self:
        """Return a model for these types that shares this one's weights, or all but its `head`."""
        derived = self.derive(is_nested=False)
        derived.config.set_entity_types(list(types))
        derived.head = head or self.head
        derived.context = context.detach()
        derived.inner_context = None
        return derived

    def with_inner_context(self, context: Tensor) -> Self:
        """Return a model that also tags entities inside others, by this second `context`."""
        derived = self.derive(is_nested=True)
        derived.inner_context = context.detach()
        return derived

    def require_types(self) -> list[str]:
        """Return the entity types, or raise `ValueError` if this is a starter."""
        if not self.config.entity_types:
            raise ValueError(
                "This checkpoint is not adapted to any entity types yet. Give it types or examples first, with "
                "`hf-fewshot-ner adapt` or `NerPipeline.adapt`."
            )
        return self.config.entity_types

    def word_emissions(self, features: Tensor, counts: Sequence[int]) -> Tensor:
        """[words, layers, hidden] -> [words, tags], for sentences of these lengths end to end."""
        return self.level_emissions(features, counts)[:, 0].contiguous()

    def level_emissions(self, features: Tensor, counts: Sequence[int]) -> Tensor:
        """As `word_emissions`, but [words, levels, tags]. A nested tagger has two levels."""
        first_words = torch.tensor([0, *counts]).cumsum(0)
        is_first = torch.zeros(len(features) + 1, dtype=torch.bool).index_fill(0, first_words, True)
        return self.run_head(features, is_first[:-1])

    def run_head(self, features: Tensor, is_first: Tensor) -> Tensor:
        """As `level_emissions`, given `is_first` [words], which is true at each sentence's first word."""
        num_types = len(self.require_types())
        assert self.context is not None
        states = self.head.prepare(features[None].to(self.context), is_first[None].to(self.context.device))
        contexts = [context for context in (self.context, self.inner_context) if context is not None]
        return torch.stack([self.head.emissions(states, context, num_types)[0] for context in contexts], dim=1)

    def transitions(self) -> Transitions:
        """Return the CRF's scores for the entity types."""
        return self.head.transitions(len(self.require_types()))

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        word_ids: Tensor | None = None,
        labels: Tensor | None = None,
        **inputs: Tensor,
    ) -> TokenClassifierOutput:
        """Score each word's tags.

        Args:
            input_ids: [batch, tokens]
            attention_mask: [batch, tokens]
            word_ids: [batch, tokens]; each token's word, and -1 at special tokens and padding.
            labels: [batch, words]; tag ids, with -100 where the label is unknown.
            inputs: `char_ids` and `spelling_ids`, for the character-CNN BiGRU. `token_type_ids`, with `marks_capitals`.

        Returns:
            The CRF's emissions as `logits` [batch, words, tags], and its `loss` if there are labels.

        Raises:
            ValueError: Without `word_ids`, as when the stock pipeline calls it.
        """
        if word_ids is None:
            raise ValueError(
                "This model tags words with a CRF, and an argmax over subwords would be wrong. Use "
                "hf_fewshot_ner.NerPipeline, or pass trust_remote_code=True or pipeline_class=NerPipeline to "
                "transformers.pipeline with the checkpoint's name. To call the model itself, pass word_ids."
            )
        used = ["char_ids", "spelling_ids", *["token_type_ids"] * self.config.marks_capitals]
        others = {name: inputs[name] for name in used if name in inputs}
        attention_mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        states = read_layers(
            self.encoder, self.config.encoder_layers, input_ids=input_ids, attention_mask=attention_mask, **others
        )
        lengths = word_ids.amax(1) + 1
        counts = lengths.tolist()
        emissions = self.word_emissions(pool_words(states, word_ids, counts), counts)
        logits = pad_sequence(list(emissions.split(counts)), batch_first=True)
        if labels is None:
            return TokenClassifierOutput(logits=logits)
        mask = torch.arange(logits.shape[1], device=logits.device) < lengths[:, None]
        loss = negative_log_likelihood(logits, labels[:, : logits.shape[1]], mask, self.transitions()).mean()
        return TokenClassifierOutput(loss=loss.float(), logits=logits)

    @classmethod
    def from_pretrained(  # type: ignore[override]
        cls,
        pretrained_model_name_or_path: Name,
        *args: Forwarded,
        encoder_name: str | None = None,
        **kwargs: Forwarded,
    ) -> Forwarded:
        """Load a whole or a thin checkpoint.

        Args:
            pretrained_model_name_or_path: A folder, or a name on the Hub.
            args: Passed on to transformers.
            encoder_name: Where a thin checkpoint's encoder is, if it has moved.
            kwargs: The Hub's options, `dtype`, `attn_implementation`, and fields of the config.

        Returns:
            The model, in evaluation mode.

        Raises:
            OSError: If the checkpoint is missing, damaged or of another kind.
            TypeError: For an unknown option of a thin checkpoint.
        """
        name = latest_version(pretrained_model_name_or_path)
        if name != os.fspath(pretrained_model_name_or_path):
            kwargs.pop("config", None)  # the Auto classes may have read the one that was being replaced
        wants_info = kwargs.pop("output_loading_info", False)
        device = str(kwargs.pop("_device", None))
        config = _config_to_load(name, kwargs)
        info: Forwarded = {}
        if config.encoder_digest:
            config = loaded_thin_config(config, encoder_name, kwargs)
            weights = read_weights(name, kwargs)
            encoder = thin_encoder(name, config, weights, kwargs, device)
            model = cls(config, encoder)
            fill_weights(model, weights, name)
            model.to(next(encoder.parameters()).device)  # a shared encoder may have moved already
        else:
            with loading(name):
                loaded: Forwarded = super().from_pretrained(name, *args, output_loading_info=True, **kwargs)
            model, info = loaded
            require_weights(name, [*info["missing_keys"], *(key for key, *_ in info["mismatched_keys"])])
        model.eval()
        return (model, info) if wants_info else model

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Forwarded) -> None:  # type: ignore[override]
        """Save as `NerPipeline.save_pretrained` does, with the same options, but with no tokenizer."""
        save(self, save_directory, **kwargs)

    def push_to_hub(self, repo_id: str, **kwargs: Forwarded) -> CommitInfo:
        """Upload as `NerPipeline.push_to_hub` does, with the same options, but with no tokenizer."""
        return push(self, repo_id, **kwargs)


def _config_to_load(name: Name, options: dict[str, Forwarded]) -> FewShotNerConfig:
    config = options.get("config")
    if not hasattr(config, "encoder_layers"):  # it may be a config, or the name of one
        config = read_config(config or name, options)
    if config is None:
        raise CheckpointError(
            f"{name}: this is not a checkpoint of hf_fewshot_ner. "
            "NerPipeline.from_pretrained can put a head on a bare encoder."
        )
    if config.onnx_encoder:
        raise CheckpointError(f"{name}: this is an ONNX export. Load it with hf_fewshot_ner.OnnxNerPipeline.")
    return config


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
