"""Make the model that a run starts from."""

import copy
import dataclasses
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..data.report import InputError
from ..data.word_vectors import read_word_vectors
from ..models.assembly import PER_TYPE_DEFAULTS, load_tagger, with_new_head
from ..models.checkpoints import read_config
from ..models.configuration_char_gru import CharGruConfig
from ..models.configuration_fewshot_ner import FewShotNerConfig
from ..models.example import Example
from ..models.modeling_fewshot_ner import FewShotNerForTokenClassification
from ..models.tokenization_char_gru import CharGruTokenizer
from .arguments import CHAR_GRU, ModelArguments

_SHAPE_SETTINGS = (
    "head",
    "head_size",
    "head_dropout",
    "context_size",
    "sentence_weight",
    "encoder_layers",
    "inner_learning_rate",
)
_OTHER_SETTINGS = (
    "train_inner_steps",
    "eval_inner_steps",
    "first_order",
    "miss_margin",
    "context_prior_variance",
    "type_name_weight",
    "freeze_encoder",
)


def build_model(
    arguments: ModelArguments, sentences: Sequence[Example], *, slots: int, data_dir: str | None = None
) -> tuple[Any, Any, bool]:
    """Return the model, its tokenizer, and whether its head is new."""
    name = arguments.model_name_or_path
    given = {key: value for key in _SHAPE_SETTINGS + _OTHER_SETTINGS if (value := getattr(arguments, key)) is not None}
    if arguments.word_vectors_file and name != CHAR_GRU:
        raise InputError(
            f"word_vectors_file is for `--model_name_or_path {CHAR_GRU}`, and {name} has its own embeddings."
        )
    saved = {} if name == CHAR_GRU else read_config(name, {})
    if saved.get("model_type") == FewShotNerConfig.model_type and saved["head"] != "linear":
        return *_continued(name, given, slots), False

    head = given.setdefault("head", "film" if name == CHAR_GRU else "per_type")
    settings: dict[str, Any] = (PER_TYPE_DEFAULTS if head == "per_type" else {}) | {"num_slots": slots} | given
    if name == CHAR_GRU:
        settings |= {"type_name_weight": given.get("type_name_weight", 0.0), "encoder_layers": [0]}
        return *_with_char_gru(arguments, sentences, settings, data_dir), True
    return *with_new_head(name, settings.pop("encoder_layers", None), {}, **settings), True


def _continued(name: str, given: dict[str, Any], slots: int) -> tuple[Any, Any]:
    model, tokenizer = load_tagger(name)
    config = model.config
    if changed := [key for key in _SHAPE_SETTINGS if key in given and given[key] != getattr(config, key)]:
        raise InputError(
            f"{name} has {changed[0]}={getattr(config, changed[0])}, which cannot change when training goes on from it."
        )
    if config.head != "per_type" and slots > config.num_slots:
        raise InputError(f"{name} has {config.num_slots} slots, and the episodes have {slots} ways.")
    was_frozen = config.freeze_encoder
    forgotten = dict.fromkeys(("entity_types", "score_calibration", "sentence_digests", "card"))
    config.update(given | forgotten | {"calibrate_on_support": False})
    model.context = None
    if not was_frozen:
        config.encoder_name = None  # the weights under that name are no longer these, so no thin checkpoint may cite it
    if not config.freeze_encoder:
        model.encoder = copy.deepcopy(model.encoder).requires_grad_(True)  # other taggers may share the loaded one
    return model, tokenizer


def _with_char_gru(
    arguments: ModelArguments, sentences: Sequence[Example], settings: dict[str, Any], data_dir: str | None
) -> tuple[Any, Any]:
    vectors = (
        read_word_vectors(Path(data_dir or "", arguments.word_vectors_file)) if arguments.word_vectors_file else {}
    )
    size = len(next(iter(vectors.values()))) if vectors else arguments.word_embedding_size or 300
    if arguments.word_embedding_size not in (None, size):
        raise InputError(
            f"{arguments.word_vectors_file} has vectors of size {size}, not {arguments.word_embedding_size}."
        )
    counts = Counter(word.lower() for sentence in sentences for word in sentence.word_strings)
    tokenizer = CharGruTokenizer.from_words(
        [*vectors, *sorted(word for word, count in counts.items() if count >= arguments.min_word_count)]
    )
    shared = {field.name for field in dataclasses.fields(CharGruConfig)} & vars(arguments).keys()
    sizes = {key: getattr(arguments, key) for key in shared - {"word_embedding_size"}}
    encoder_config = CharGruConfig(vocab_size=len(tokenizer), word_embedding_size=size, **sizes)
    model = FewShotNerForTokenClassification(FewShotNerConfig(encoder_config=encoder_config, **settings))
    embeddings = model.encoder.word_embeddings.weight
    if vectors:
        with torch.no_grad():
            embeddings[tokenizer.convert_tokens_to_ids(list(vectors))] = torch.from_numpy(
                np.stack(list(vectors.values()))
            )
    if arguments.freeze_word_vectors:
        embeddings.requires_grad_(False)
    return model, tokenizer
