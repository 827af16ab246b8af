"""Put a model and its tokenizer together from any kind of checkpoint."""

import logging
import os
from pathlib import Path
from typing import Any

from .checkpoints import hub_options, read_config
from .configuration_fewshot_ner import FewShotNerConfig
from .encoders import CheckpointError, load_encoder, load_tokenizer, loading
from .modeling_fewshot_ner import FewShotNerForTokenClassification
from .tokenization_char_gru import CharGruTokenizer

logger = logging.getLogger(__name__)

STARTER = Path(__file__).parent.parent / "starter"
# Chosen with the starter's, on the same development files.
PER_TYPE_DEFAULTS = {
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
        model: Any = with_new_head(name, None, hub_options(options), calibrate_on_support=True, **PER_TYPE_DEFAULTS)
        model.head.prepare_untrained_use()
        logger.warning(
            "%s is not a checkpoint of hf_fewshot_ner, so only its encoder is used, under an untrained head.", name
        )
        return model.eval(), load_tokenizer(name, **hub_options(options))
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


def with_new_head(
    encoder_name: str, layers: list[int] | None, options: dict[str, Any], **settings: Any
) -> FewShotNerForTokenClassification:
    encoder, layers = load_encoder(encoder_name, layers, **options)
    # A thin checkpoint must find a local encoder from any working directory.
    name = str(Path(encoder_name).resolve()) if Path(encoder_name).is_dir() else encoder_name
    settings.setdefault("freeze_encoder", True)
    config = FewShotNerConfig(encoder_config=encoder.config, encoder_name=name, encoder_layers=layers, **settings)
    return FewShotNerForTokenClassification(config, encoder)
