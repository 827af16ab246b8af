"""Read a checkpoint's config and weights, and find a thin one's encoder."""

import copy
import dataclasses
import logging
import os
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import PreTrainedConfig
from transformers.utils import SAFE_WEIGHTS_NAME, cached_file

from .checkpoint_atomic import current_folder
from .checkpoint_errors import loading
from .checkpoint_files import CONFIG_NAME, MODEL_TYPE, CheckpointError
from .configuration_fewshot_ner import FewShotNerConfig
from .encoder_adapter import Adapter
from .encoder_loading import HubOptions, encoder_hub_options, hub_options, load_encoder, weight_digest
from .encoder_sharing import shared_encoder

logger = logging.getLogger(__name__)

Name = str | os.PathLike[str]

_ENCODER_OPTIONS = ("dtype", "torch_dtype", "attn_implementation")
# transformers' own, which change nothing that is loaded here.
_HARMLESS_OPTIONS = (
    "trust_remote_code",
    "code_revision",
    "use_safetensors",
    "weights_only",
    "low_cpu_mem_usage",
    "adapter_kwargs",
    "config",
)
_WHOLE_CHECKPOINT_OPTIONS = ("device_map", "max_memory", "offload_folder", "quantization_config", "proxies", "variant")


def latest_version(name: Name) -> str:
    """Return the name of a checkpoint, or where it is whole if its last save was killed."""
    return str(current_folder(Path(name))) if current_folder(Path(name)) != Path(name) else os.fspath(name)


def read_settings(name: Name, options: Mapping[str, object]) -> dict[str, object]:
    """Return config.json as it stands, for a checkpoint of any kind."""
    hub = hub_options(options)
    path = Path(name, hub.get("subfolder", ""))
    if path.is_file():
        raise CheckpointError(
            f"{name}: this is a file, and a checkpoint is a folder or a name on the Hugging Face Hub."
        )
    if path.is_dir() and not (path / CONFIG_NAME).is_file():
        raise CheckpointError(f"{name}: this folder has no {CONFIG_NAME}, so it is not a checkpoint.")
    with loading(name):
        settings, _ = PreTrainedConfig.get_config_dict(name, **hub)
    if "model_type" not in settings:
        raise CheckpointError(
            f"{name}: its {CONFIG_NAME} names no model_type, so this is not a transformers checkpoint."
        )
    return settings


def read_config(name: Name, options: Mapping[str, object]) -> FewShotNerConfig | None:
    """Return the config of one of our checkpoints, or None for any other model."""
    settings = read_settings(name, options)
    if settings["model_type"] != MODEL_TYPE:
        return None
    with loading(name):
        return FewShotNerConfig.from_dict(settings)


def read_weights(name: Name, options: Mapping[str, object]) -> dict[str, Tensor]:
    """Return the weights of a checkpoint that leaves out its encoder."""
    with loading(name):
        return load_file(str(cached_file(name, SAFE_WEIGHTS_NAME, **hub_options(options))))


def fill_weights(module: nn.Module, weights: Mapping[str, Tensor], name: Name) -> None:
    """Fill in every weight but the encoder's."""
    with loading(name):
        missing = module.load_state_dict(weights, strict=False).missing_keys
    require_weights(name, [key for key in missing if not key.startswith("encoder.")])


def require_weights(name: Name, missing: list[str]) -> None:
    if missing:
        raise CheckpointError(
            f"{name}: the checkpoint is damaged. {len(missing)} of its weights are missing, such as {min(missing)}."
        )


def config_overrides(options: Mapping[str, object]) -> dict[str, object]:
    """Return the options that set a field of the config, for a model that transformers does not load itself.

    Raises:
        TypeError: For an option that nothing would use, such as a typo.
    """
    fields = [field.name for field in dataclasses.fields(FewShotNerConfig)]
    known = {*HubOptions.__annotations__, *_ENCODER_OPTIONS, *_HARMLESS_OPTIONS, *_WHOLE_CHECKPOINT_OPTIONS, *fields}
    for name in options:
        if name not in known and not name.startswith("_"):
            raise TypeError(f"from_pretrained has no option {name!r}.")
    for name in _WHOLE_CHECKPOINT_OPTIONS:
        if options.get(name) is not None:
            logger.warning("The option %s applies only to whole checkpoints, and is not used.", name)
    return {name: value for name, value in options.items() if name in FewShotNerConfig.__annotations__}


def apply_encoder_options(encoder: nn.Module, options: Mapping[str, object]) -> None:
    """Cast the encoder and choose its attention, as asked. The head stays in float32."""
    if dtype := asked_dtype(options):
        encoder.to(dtype)
    if attention := options.get("attn_implementation"):
        encoder.set_attn_implementation(attention)  # type: ignore[operator]


def asked_dtype(options: Mapping[str, object]) -> torch.dtype | None:
    """Return the type that the encoder is to be cast to, if any."""
    asked = options.get("dtype") or options.get("torch_dtype") or "auto"
    if asked == "auto":
        return None
    dtype = getattr(torch, asked, None) if isinstance(asked, str) else asked
    if not isinstance(dtype, torch.dtype) or not dtype.is_floating_point:
        raise ValueError(f"dtype should be a floating-point type, such as bfloat16, not {asked!r}.")
    return None if dtype == torch.float32 else dtype


def loaded_thin_config(
    saved: FewShotNerConfig, encoder_name: str | None, options: Mapping[str, object]
) -> FewShotNerConfig:
    """Return the config that a thin checkpoint has once it is in memory."""
    config = copy.deepcopy(saved)
    config.update(config_overrides(options))
    config.base_encoder_digest = config.encoder_digest
    config.encoder_digest = None
    if encoder_name:
        config.encoder_name = encoder_name
        config.encoder_revision = None
    return config


def thin_encoder(
    name: Name, config: FewShotNerConfig, weights: Mapping[str, Tensor], options: Mapping[str, object], device: str
) -> nn.Module:
    """Return the encoder that a thin checkpoint was made with, with its adapter merged in.

    Args:
        device: Where it will be put. Checkpoints share an encoder only on one device.
    """
    adapter_weights = {key.removeprefix("adapter."): weights[key] for key in weights if key.startswith("adapter.")}
    settings = [str(options.get(option)) for option in _ENCODER_OPTIONS]

    def load() -> tuple[nn.Module, str]:
        encoder = _base_encoder(config, options)
        if config.adapter_rank:
            adapter = Adapter(encoder, config)
            fill_weights(adapter, adapter_weights, name)
            encoder = adapter.merged_into(encoder)
        apply_encoder_options(encoder, options)
        return encoder, weight_digest(encoder.parameters())

    key = (config.base_encoder_digest, weight_digest(adapter_weights.values()), device, *settings)
    return shared_encoder(key, load)


def _base_encoder(config: FewShotNerConfig, options: Mapping[str, object]) -> nn.Module:
    name = str(config.encoder_name)
    hub = encoder_hub_options(config, options)
    encoder = load_encoder(name, config.encoder_layers, hub, keeps_final_norm=config.encoder_has_final_norm).encoder
    if weight_digest(encoder.parameters()) != config.base_encoder_digest:
        raise CheckpointError(
            f"{name}: these are not the weights that the thin checkpoint was made with. "
            "Name the original with --encoder-name (encoder_name= in Python)."
        )
    return encoder
