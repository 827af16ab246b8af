"""Put a model and its tokenizer together from any kind of checkpoint."""

import copy
import logging
import os
import tempfile
from pathlib import Path
from typing import Any

from .checkpoints import hub_options, read_config
from .configuration_fewshot_ner import FewShotNerConfig
from .encoders import CheckpointError, checked_layers, load_encoder, load_tokenizer, loading, quiet
from .modeling_fewshot_ner import FewShotNerForTokenClassification
from .tokenization_char_gru import CharGruTokenizer

logger = logging.getLogger(__name__)

STARTER = Path(__file__).parent.parent / "starter"
# Chosen with the starter's, on the same development files.
PER_TYPE_DEFAULTS: dict[str, Any] = {
    "inner_learning_rate": 0.04,
    "train_inner_steps": 3,
    "eval_inner_steps": 8,
    "type_name_weight": 1.2,
}


def load_tagger(
    name: str | os.PathLike[str] | None, encoder_name: str | None = None, **options: Any
) -> tuple[Any, Any]:
    """Load a whole or thin checkpoint, or give a bare encoder an untrained `per_type` head."""
    if name is None and not STARTER.is_dir():
        raise CheckpointError(
            "The starter checkpoint comes with the hf_fewshot_ner package. Install it, or name a checkpoint."
        )
    name = os.fspath(STARTER if name is None else name)
    settings = read_config(name, options)
    if settings["model_type"] != FewShotNerConfig.model_type:
        logger.warning(
            "%s is not a checkpoint of hf_fewshot_ner, so only its encoder is used, under an untrained head.", name
        )
        return with_untrained_head(name, hub_options(options))
    model = FewShotNerForTokenClassification.from_pretrained(name, encoder_name=encoder_name, **options)
    is_thin = bool(settings.get("encoder_digest"))
    return model, tokenizer_of(model.config, None if is_thin else name, options)


def tokenizer_of(config: Any, checkpoint: str | None, options: dict[str, Any]) -> Any:
    """Load the tokenizer from a checkpoint, or with None from where its encoder came from."""
    if checkpoint is None and config.encoder_name:
        return load_tokenizer(config.encoder_name, **hub_options(options, for_encoder=True))
    if checkpoint is None:
        raise CheckpointError("This model's tokenizer cannot be found. Pass tokenizer=.")
    if config.has_char_gru:
        with loading(checkpoint):
            return CharGruTokenizer.from_pretrained(checkpoint, **hub_options(options))
    return load_tokenizer(checkpoint, config=config.encoder_config, **hub_options(options))


def with_untrained_head(source: str, options: dict[str, Any]) -> tuple[Any, Any]:
    model, tokenizer = with_new_head(source, None, options, calibrate_on_support=True, **PER_TYPE_DEFAULTS)
    model.head.prepare_untrained_use()
    return model.eval(), tokenizer


def with_new_head(
    source: str, layers: list[int] | None, options: dict[str, Any], *, types: list[str] | None = None, **settings: Any
) -> tuple[Any, Any]:
    """Return a model and its tokenizer: a new head on a Hub encoder, or on a copy of another tagger's encoder.

    Args:
        layers: Those that the head reads. -1 is the last.
    """
    name: str | None = None
    if read_config(source, options)["model_type"] == FewShotNerConfig.model_type:
        tagger, tokenizer = load_tagger(source, **options)
        encoder, depth = copy.deepcopy(tagger.encoder).requires_grad_(True), max(tagger.config.encoder_layers)
        layers = checked_layers(source, layers, depth) if depth else [0]
        if max(layers) < depth:  # the layers above would get no gradient, and cost time
            with tempfile.TemporaryDirectory() as folder, quiet():
                encoder.save_pretrained(folder)
                encoder = copy.deepcopy(load_encoder(folder, layers)[0])
    else:
        (encoder, layers), tokenizer = load_encoder(source, layers, **options), load_tokenizer(source, **options)
        # A thin checkpoint must find a local encoder from any working directory.
        name = str(Path(source).resolve()) if Path(source).is_dir() else source
    settings.setdefault("freeze_encoder", True)
    config = FewShotNerConfig(encoder_config=encoder.config, encoder_name=name, encoder_layers=layers, **settings)
    if types:
        config.set_entity_types(types)
    return FewShotNerForTokenClassification(config, encoder), tokenizer
