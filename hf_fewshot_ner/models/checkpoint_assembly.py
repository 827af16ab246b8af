"""Put a model and its tokenizer together from any kind of checkpoint."""

import copy
import logging
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from transformers import PreTrainedTokenizerBase

from .checkpoint_errors import loading, quiet
from .checkpoint_files import CheckpointError
from .checkpoint_loading import Name, apply_encoder_options, asked_dtype, config_overrides, latest_version, read_config
from .configuration_fewshot_ner import FewShotNerConfig
from .encoder_loading import (
    HubOptions,
    LoadedEncoder,
    checked_layers,
    encoder_hub_options,
    hub_options,
    load_encoder,
    load_tokenizer,
    weight_digest,
)
from .forwarded import Forwarded
from .head_registry import head_class
from .modeling_fewshot_ner import FewShotNerForTokenClassification
from .tokenization_char_gru import CharGruTokenizer

logger = logging.getLogger(__name__)

STARTERS_FOLDER = Path(__file__).parent.parent / "starters"
STARTERS = ("starter", "starter-small", "starter-multilingual")


class Checkpoint(NamedTuple):
    model: FewShotNerForTokenClassification
    tokenizer: PreTrainedTokenizerBase


def checkpoint_location(name: Name | None) -> str:
    """Return a starter's folder for its name, and any other name as it is. A folder of the user's goes first."""
    if name is not None and (name not in STARTERS or Path(name).exists()):
        return latest_version(name)
    folder = STARTERS_FOLDER / (name or STARTERS[0])
    if not folder.is_dir():
        raise CheckpointError("The starters come with the hf_fewshot_ner package. Install it, or name a checkpoint.")
    return str(folder)


def load_checkpoint(name: Name | None, **options: Forwarded) -> Checkpoint:
    """Load a whole or thin checkpoint, or give a bare encoder an untrained head."""
    name = checkpoint_location(name)
    config = read_config(name, options)
    if config is None:
        logger.warning(
            "%s is not a checkpoint of hf_fewshot_ner, so only its encoder is used, under an untrained head.", name
        )
        return with_untrained_head(name, options)
    model = FewShotNerForTokenClassification.from_pretrained(name, **options)
    if config.encoder_digest:
        return Checkpoint(model, encoders_tokenizer(model.config, options))
    return Checkpoint(model, saved_tokenizer(model.config, name, options))


def encoders_tokenizer(config: FewShotNerConfig, options: Mapping[str, object]) -> PreTrainedTokenizerBase:
    """Load the tokenizer from where the encoder came from."""
    if not config.encoder_name:
        raise CheckpointError("This model's tokenizer cannot be found. Pass tokenizer=.")
    return load_tokenizer(config.encoder_name, encoder_hub_options(config, options))


def saved_tokenizer(config: FewShotNerConfig, name: str, options: Mapping[str, object]) -> PreTrainedTokenizerBase:
    """Load the tokenizer that a whole checkpoint holds."""
    if config.has_char_gru:
        with loading(name):
            return CharGruTokenizer.from_pretrained(name, **hub_options(options))
    return load_tokenizer(name, hub_options(options), config.encoder_settings)


def with_untrained_head(source: str, options: Mapping[str, object]) -> Checkpoint:
    """Return a checkpoint that adapts as a nearest-mean classifier does."""
    own_options = {name: value for name, value in options.items() if name != "encoder_name"}
    settings: dict[str, Forwarded] = {"calibrate_on_support": True} | config_overrides(own_options)
    model, tokenizer = with_new_head(source, None, hub_options(options), **settings)
    model.head.prepare_untrained_use()
    if asked_dtype(options):
        model.config.base_encoder_digest = weight_digest(model.encoder.parameters())
    apply_encoder_options(model.encoder, options)
    return Checkpoint(model.eval(), tokenizer)


def with_new_head(
    source: str, layers: list[int] | None, options: HubOptions, *, types: list[str] | None = None, **settings: Forwarded
) -> Checkpoint:
    """Put a new head on a Hub encoder, or on a copy of another checkpoint's encoder.

    Args:
        layers: Those that the head reads. -1 is the last.
        settings: The config's fields, where they differ from the head's defaults.
    """
    source = checkpoint_location(source)
    if read_config(source, options) is None:
        loaded = load_encoder(source, layers, options)
        tokenizer = load_tokenizer(source, options)
        # A thin checkpoint must find a local encoder from any working directory.
        settings["encoder_name"] = str(Path(source).resolve()) if Path(source).is_dir() else source
        settings["encoder_revision"] = options.get("revision")
    else:
        model, tokenizer = load_checkpoint(source, **options)
        loaded = _copied_encoder(model, source, layers)
        settings["marks_capitals"] = model.config.marks_capitals
    defaults = head_class(settings.get("head", FewShotNerConfig.head)).default_settings
    config = FewShotNerConfig(
        encoder_config=loaded.encoder.config,
        encoder_layers=loaded.layers,
        encoder_has_final_norm=loaded.has_final_norm,
        **{"freeze_encoder": True, **defaults, **settings},
    )
    if types:
        config.set_entity_types(types)
    return Checkpoint(FewShotNerForTokenClassification(config, loaded.encoder), tokenizer)


def _copied_encoder(model: FewShotNerForTokenClassification, name: str, layers: list[int] | None) -> LoadedEncoder:
    encoder = copy.deepcopy(model.pretrained_encoder).requires_grad_(True)
    depth = max(model.config.encoder_layers)
    layers = checked_layers(name, layers, depth) if depth else [0]
    if max(layers) == depth:
        return LoadedEncoder(encoder, layers, model.config.encoder_has_final_norm)
    # The layers above would get no gradient, and cost time.
    with tempfile.TemporaryDirectory() as folder, quiet():
        whole = type(encoder)(encoder.config)  # with any final norm, whose weights loading looks for
        whole.load_state_dict(encoder.state_dict(), strict=False)
        whole.save_pretrained(folder)
        return copy.deepcopy(load_encoder(folder, layers, {}))
