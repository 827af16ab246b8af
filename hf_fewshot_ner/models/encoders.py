"""Load Hub encoders, and recognise their weights."""

import contextlib
import hashlib
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedModel
from transformers.utils import logging

from .configuration_char_gru import CharGruConfig
from .modeling_char_gru import CharGruModel

# Thin checkpoints of one encoder share it for as long as any of them is in use.
_SHARED: "weakref.WeakValueDictionary[str, PreTrainedModel]" = weakref.WeakValueDictionary()


class CheckpointError(OSError):
    """A checkpoint or an encoder cannot be used. Nothing ever falls back to random weights."""


@contextlib.contextmanager
def loading(name: object) -> Iterator[None]:
    """Turn whatever a loader raises into one message, and keep its tables and progress bars off the screen."""
    try:
        with quiet():
            yield
    except CheckpointError:
        raise
    except Exception as error:  # safetensors, tokenizers and the Hub client each have exceptions of their own
        raise CheckpointError(f"{name}: {_cause(str(name), error)}") from error


@contextlib.contextmanager
def quiet() -> Iterator[None]:
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    # Downloads have their own bars, which stay.
    hook = logging.set_tqdm_hook(lambda factory, args, kwargs: factory(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


def _cause(name: str, error: BaseException) -> str:
    chain: list[BaseException] = [error]
    while (link := chain[-1].__cause__ or chain[-1].__context__) is not None and len(chain) < 10:
        chain.append(link)
    kinds = " ".join(type(link).__name__ for link in chain)
    if "RepositoryNotFound" in kinds or "HFValidation" in kinds:
        return "no such folder, and no such model on the Hugging Face Hub. For a private one, run `hf auth login`."
    if any(kind in kinds for kind in ("Connect", "Timeout", "LocalEntryNotFound", "OfflineMode", "Proxy")):
        return (
            "no such folder, the model is not in the cache, and the Hugging Face Hub cannot be reached. "
            "Check the name and the network."
        )
    is_damaged = any(kind in kinds for kind in ("Safetensor", "JSONDecode", "Unpickling"))
    first_line = str(error).strip().split("\n")[0]
    return f"the checkpoint is damaged. {first_line}" if is_damaged else f"it cannot be loaded. {first_line}"


def default_layers(num_layers: int) -> list[int]:
    """Layers 4, 8 and 10 of 12. The last ones serve the pretraining task, and skipping them saves time."""
    return sorted({max(1, round(num_layers * share)) for share in (1 / 3, 2 / 3, 5 / 6)})


def checked_layers(name: str, layers: Sequence[int] | None, depth: int) -> list[int]:
    layers = [depth if layer == -1 else layer for layer in layers or default_layers(depth)]
    if min(layers) < 0 or not 1 <= max(layers) <= depth:
        raise CheckpointError(f"{name}: it has layers 0 to {depth}, so it cannot give layers {layers}.")
    return layers


def load_encoder(
    name: str, layers: Sequence[int] | None = None, **hub_options: Any
) -> tuple[PreTrainedModel, list[int]]:
    """Load an encoder without the layers above those that are read. Also return the layers that are read."""
    with loading(name):
        config = AutoConfig.from_pretrained(name, **hub_options)
        if config.is_encoder_decoder or not all(
            hasattr(config, field) for field in ("vocab_size", "num_hidden_layers", "hidden_size")
        ):
            raise CheckpointError(
                f"{name}: this is a {config.model_type} model, "
                "which is neither a tagger of hf_fewshot_ner nor a text encoder."
            )
        layers = checked_layers(name, layers, config.num_hidden_layers)
        if isinstance(getattr(config, "layer_types", None), list):
            config.layer_types = config.layer_types[: max(layers)]
        config.num_hidden_layers = max(layers)
        encoder, info = AutoModel.from_pretrained(
            name, config=config, dtype=torch.float32, output_loading_info=True, **hub_options
        )
    if missing := sorted(key for key in info["missing_keys"] if not key.startswith("pooler")):
        raise CheckpointError(f"{name}: {len(missing)} of the encoder's weights are missing, such as {missing[0]}.")
    return _without_pooler(encoder), layers


def load_tokenizer(name: str, **hub_options: Any) -> Any:
    with loading(name):
        tokenizer = AutoTokenizer.from_pretrained(name, **hub_options)
    # Given a config and no vocabulary file, transformers builds a tokenizer that knows only its special tokens.
    if len(tokenizer) <= len(set(tokenizer.all_special_tokens)):
        raise CheckpointError(f"{name}: the tokenizer's files are missing.")
    return tokenizer


def build_encoder(config: Any) -> PreTrainedModel:
    if config.model_type == CharGruConfig.model_type:
        return CharGruModel(config)
    return _without_pooler(AutoModel.from_config(config))


def shared_encoder(name: str, layers: Sequence[int], digest: str, **hub_options: Any) -> PreTrainedModel:
    """Return the encoder that a thin checkpoint was made with."""
    encoder = _SHARED.get(digest)
    if encoder is None or weight_digest(encoder) != digest:
        encoder, _ = load_encoder(name, layers, **hub_options)
        if weight_digest(encoder) != digest:
            raise CheckpointError(
                f"{name}: these are not the weights that the thin checkpoint was made with. "
                "Name the original with --encoder-name (encoder_name= in Python)."
            )
        _SHARED[digest] = encoder
    return encoder


def weight_digest(encoder: torch.nn.Module) -> str:
    """Hash the values alone, since transformers renames and reorders weights between releases."""
    digests = sorted(
        hashlib.sha256(weight.detach().float().cpu().contiguous().numpy().data).digest()
        for weight in encoder.parameters()
    )
    return hashlib.sha256(b"".join(digests)).hexdigest()


def _without_pooler(encoder: PreTrainedModel) -> PreTrainedModel:
    # A pooler gets no gradient, which stops multi-process training, and a masked-LM checkpoint has none.
    if getattr(encoder, "pooler", None) is not None:
        encoder.pooler = None  # type: ignore[assignment]
    return encoder
