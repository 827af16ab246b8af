"""Load Hub encoders and their tokenizers, and recognise their weights."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypedDict, cast

import torch
from torch import Tensor, nn
from transformers import (
    AutoConfig,
    AutoModel,
    AutoTokenizer,
    PreTrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)

from .checkpoint_errors import loading
from .checkpoint_files import CheckpointError
from .configuration_fewshot_ner import FewShotNerConfig
from .modeling_char_gru import CharGruModel

# Where encoders that normalise before each layer keep the norm that follows their last one.
_FINAL_NORMS = ("final_norm", "ln_f", "norm", "final_layer_norm", "LayerNorm", "encoder.LayerNorm")
_ENCODER_FIELDS = ("vocab_size", "num_hidden_layers", "hidden_size")


class HubOptions(TypedDict, total=False):
    """The options of `from_pretrained` that say how and from where to download."""

    cache_dir: str | os.PathLike[str]
    force_download: bool
    local_files_only: bool
    token: str | bool
    revision: str
    subfolder: str


class LoadedEncoder(NamedTuple):
    encoder: PreTrainedModel
    layers: list[int]
    has_final_norm: bool


def hub_options(options: Mapping[str, object]) -> HubOptions:
    """Pick the Hub's options out of a call's keyword arguments."""
    given = {name: options[name] for name in HubOptions.__annotations__ if options.get(name) is not None}
    return cast(HubOptions, given)


def encoder_hub_options(config: FewShotNerConfig, options: Mapping[str, object]) -> HubOptions:
    """A checkpoint's own revision and subfolder mean nothing in its encoder's repository."""
    return hub_options({**options, "revision": config.encoder_revision, "subfolder": None})


def default_layers(num_layers: int) -> list[int]:
    """Layers 4, 8 and 10 of 12. The last ones serve the pretraining task, and skipping them saves time."""
    return sorted({max(1, round(num_layers * share)) for share in (1 / 3, 2 / 3, 5 / 6)})


def checked_layers(name: str, layers: Sequence[int] | None, depth: int) -> list[int]:
    """Return the layers to read, where -1 is the last and None the default."""
    checked = [depth if layer == -1 else layer for layer in layers or default_layers(depth)]
    if min(checked) < 0 or not 1 <= max(checked) <= depth:
        raise CheckpointError(f"{name}: it has layers 0 to {depth}, so it cannot give layers {checked}.")
    return checked


def load_encoder(
    name: str, layers: Sequence[int] | None, options: HubOptions, *, keeps_final_norm: bool = False
) -> LoadedEncoder:
    """Load an encoder without the layers above those that are read.

    Args:
        keeps_final_norm: Keep that norm even on a cut encoder, as checkpoints before format version 3 did.
    """
    with loading(name):
        config = AutoConfig.from_pretrained(name, **options)
        _require_text_encoder(name, config)
        layers = checked_layers(name, layers, config.num_hidden_layers)
        is_cut = max(layers) < config.num_hidden_layers
        if isinstance(getattr(config, "layer_types", None), list):
            config.layer_types = config.layer_types[: max(layers)]
        config.num_hidden_layers = max(layers)
        encoder, info = AutoModel.from_pretrained(
            name, config=config, dtype=torch.float32, output_loading_info=True, **options
        )
    missing = sorted(key for key in info["missing_keys"] if not key.startswith("pooler"))
    if missing:
        raise CheckpointError(f"{name}: {len(missing)} of the encoder's weights are missing, such as {missing[0]}.")
    _remove_pooler(encoder)
    lost_final_norm = is_cut and not keeps_final_norm and remove_final_norm(encoder)
    return LoadedEncoder(encoder, layers, has_final_norm=not lost_final_norm)


def build_encoder(config: FewShotNerConfig) -> PreTrainedModel:
    """Return an encoder of the right shape, for a whole checkpoint's weights."""
    if config.has_char_gru:
        return CharGruModel(config.encoder_settings)  # type: ignore[arg-type]
    encoder = AutoModel.from_config(config.encoder_settings)
    _remove_pooler(encoder)
    if not config.encoder_has_final_norm:
        remove_final_norm(encoder)
    return encoder


def remove_final_norm(encoder: nn.Module) -> bool:
    """That norm was trained for the last layer, and would distort any other. Return whether there was one."""
    found = [name for name, _ in encoder.named_modules() if name in _FINAL_NORMS]
    for name in found:
        encoder.set_submodule(name, nn.Identity())
    return bool(found)


def load_tokenizer(name: str, options: HubOptions, config: PreTrainedConfig | None = None) -> PreTrainedTokenizerBase:
    with loading(name):
        tokenizer = AutoTokenizer.from_pretrained(name, config=config, **options)
    if not has_vocabulary(tokenizer):
        raise CheckpointError(f"{name}: the tokenizer's files are missing.")
    return tokenizer


def has_vocabulary(tokenizer: PreTrainedTokenizerBase) -> bool:
    """Given a config and no vocabulary file, transformers builds a tokenizer that knows only its special tokens."""
    return len(tokenizer) > len(set(tokenizer.all_special_tokens))


def weight_digest(weights: Iterable[Tensor]) -> str:
    """Hash the values alone, since transformers renames and reorders weights between releases."""
    digests = []
    for weight in weights:
        values = weight.detach().float().cpu().contiguous().numpy()
        digests.append(hashlib.sha256(values.data).digest())
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()


def _require_text_encoder(name: str, config: PreTrainedConfig) -> None:
    if config.is_encoder_decoder or not all(hasattr(config, field) for field in _ENCODER_FIELDS):
        raise CheckpointError(
            f"{name}: this is a {config.model_type} model, "
            "which is neither a tagger of hf_fewshot_ner nor a text encoder."
        )


def _remove_pooler(encoder: nn.Module) -> None:
    """A pooler gets no gradient, which stops multi-process training, and a masked-LM checkpoint has none."""
    if getattr(encoder, "pooler", None) is not None:
        encoder.register_module("pooler", None)
