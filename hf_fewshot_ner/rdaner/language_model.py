"""The first step: a domain corpus in, an ordinary masked-LM checkpoint out."""

import dataclasses
import logging
from collections.abc import Iterable
from pathlib import Path

from accelerate import Accelerator
from accelerate.utils import set_seed

from ..data.token_blocks import write_tokens
from ..models.checkpoint_assembly import checkpoint_location, load_checkpoint
from ..models.checkpoint_errors import quiet
from ..models.checkpoint_saving import save
from ..models.encoder_loading import HubOptions, load_encoder, load_tokenizer
from ..training.mlm import MlmArguments, MlmObjective, MlmResult, load_language_model, train_language_model
from ..training.processes import on_main_process
from .cache import cached, checkpoint_digest

logger = logging.getLogger(__name__)


def domain_language_model(
    accelerator: Accelerator,
    name: str,
    texts: Iterable[str],
    arguments: MlmArguments,
    folder: Path,
    *,
    hub_options: HubOptions,
    seed: int = 0,
    save_steps: int = 100,
) -> MlmResult:
    """Leave the adapted model in the folder, and return its perplexities and its amount of text."""
    tokenizer = load_tokenizer(name, hub_options)
    path = folder.with_name(f".{folder.name}.tokens")
    try:
        corpus = on_main_process(lambda: write_tokens(texts, tokenizer, path, arguments.mlm_max_tokens))
        if not corpus.is_whole:
            logger.info("The domain corpus goes on past mlm_max_tokens. Only its start is used.")

        def work() -> MlmResult:
            set_seed(seed)
            model, new_weights = load_language_model(name, hub_options)
            if new_weights:
                logger.warning(
                    "%s has no masked-LM head. With a new one, a short run may do more harm than good.", name
                )
            objective = MlmObjective(model.to(accelerator.device), tokenizer, corpus, arguments, seed)
            result = train_language_model(accelerator, objective, new_weights, save_steps=save_steps, output_dir=folder)
            with quiet():
                on_main_process(lambda: (model.save_pretrained(folder), tokenizer.save_pretrained(folder)))
            return result

        settings = dataclasses.asdict(arguments) | {"seed": seed, "mixed_precision": accelerator.mixed_precision}
        del settings["mlm_max_tokens"]  # it matters only if it changes the corpus
        inputs = {"model": checkpoint_digest(name), "domain_corpus": corpus.digest, **settings}
        if revision := hub_options.get("revision"):
            inputs["model_revision"] = revision
        result, _ = cached(folder, inputs, work, is_intact=(folder / "config.json").is_file)
        return result
    finally:
        if accelerator.is_main_process:
            path.unlink(missing_ok=True)


def with_adapter(starter: str, language_model: Path, folder: Path, hub_options: HubOptions) -> None:
    """Leave in the folder the starter, with the domain's language model under its adapter."""

    def save_merged() -> None:
        model, tokenizer = load_checkpoint(starter, **hub_options)
        model = model.derive(encoder_is_trained=True)
        assert model.adapter is not None
        loaded = load_encoder(str(language_model), model.config.encoder_layers, {})
        model.encoder = model.adapter.merged_into(loaded.encoder)
        save(model, folder, tokenizer=tokenizer, overwrite=True)

    def work() -> dict[str, object]:
        on_main_process(save_merged)
        return {}

    inputs = {"starter": checkpoint_digest(checkpoint_location(starter)), "mlm": checkpoint_digest(str(language_model))}
    cached(folder, inputs, work, is_intact=(folder / "model.safetensors").is_file)
