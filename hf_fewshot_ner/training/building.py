"""Make the model that a run starts from."""

import copy
import dataclasses
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from ..data.report import InputError
from ..data.word_vectors import read_word_vectors
from ..models.checkpoint_assembly import Checkpoint, checkpoint_location, load_checkpoint, with_new_head
from ..models.checkpoint_loading import read_config
from ..models.configuration_char_gru import CharGruConfig
from ..models.configuration_fewshot_ner import FewShotNerConfig
from ..models.forwarded import Forwarded
from ..models.head_registry import head_class
from ..models.modeling_char_gru import CharGruModel
from ..models.modeling_fewshot_ner import FewShotNerForTokenClassification
from ..models.text_example import Example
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
    "adapter_rank",
    "adapter_layers",
    "marks_capitals",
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
_TAGGER_SETTINGS = (
    "entity_types",
    "type_descriptions",
    "score_calibration",
    "sentence_digests",
    "card",
    "rules",
    "crossed_borders",
)
_GRU_EMBEDDING_SIZE = 300


def build_model(
    arguments: ModelArguments,
    sentences: Sequence[Example],
    *,
    slots: int,
    data_dir: str | None = None,
    default_head: str = "per_type",
) -> tuple[Checkpoint, bool]:
    """Return the model with its tokenizer, and whether its head is new."""
    name = arguments.model_name_or_path
    given = {key: getattr(arguments, key) for key in _SHAPE_SETTINGS + _OTHER_SETTINGS}
    given = {key: value for key, value in given.items() if value is not None}
    if name == CHAR_GRU:
        return _with_char_gru(arguments, sentences, given | {"num_slots": slots}, data_dir), True
    if arguments.word_vectors_file:
        raise InputError(
            f"word_vectors_file is for `--model_name_or_path {CHAR_GRU}`, and {name} has its own embeddings."
        )
    saved = read_config(checkpoint_location(name), arguments.hub_options())
    if saved and head_class(saved.head).can_adapt:
        return _continued(arguments, given, slots), False

    settings: dict[str, Forwarded] = {"head": default_head, "num_slots": slots} | given
    layers = settings.pop("encoder_layers", None)
    adapter_rank = settings.pop("adapter_rank", 0)
    adapter_layers = settings.pop("adapter_layers", None)
    checkpoint = with_new_head(name, layers, arguments.hub_options(), **settings)
    if adapter_rank:
        checkpoint.model.add_adapter_of_rank(adapter_rank, adapter_layers)
    return checkpoint, True


def _continued(arguments: ModelArguments, given: dict[str, Forwarded], slots: int) -> Checkpoint:
    name = arguments.model_name_or_path
    model, tokenizer = load_checkpoint(name, **arguments.hub_options())
    for key in _SHAPE_SETTINGS:
        if key in given and given[key] != getattr(model.config, key):
            raise InputError(
                f"{name} has {key}={getattr(model.config, key)}, which cannot change when training goes on from it."
            )
    if model.head.max_types is not None and slots > model.head.max_types:
        raise InputError(f"{name} has {model.head.max_types} slots, and the episodes have {slots} ways.")
    model = model.derive(**given, **dict.fromkeys(_TAGGER_SETTINGS), calibrate_on_support=False, is_nested=False)
    model.context = None
    model.inner_context = None
    if not model.config.freeze_encoder:
        model.encoder = copy.deepcopy(model.encoder).requires_grad_(True)  # other taggers may share the loaded one
    return Checkpoint(model.train(), tokenizer)


def _with_char_gru(
    arguments: ModelArguments, sentences: Sequence[Example], given: dict[str, Forwarded], data_dir: str | None
) -> Checkpoint:
    head = given.get("head", "film")
    # It has never seen the words of a type's name.
    settings = {"head": head, **head_class(head).default_settings, "type_name_weight": 0.0, **given}
    settings["encoder_layers"] = [0]
    vectors = {}
    if arguments.word_vectors_file:
        vectors = read_word_vectors(Path(data_dir or "", arguments.word_vectors_file))
    size = len(next(iter(vectors.values()))) if vectors else arguments.word_embedding_size or _GRU_EMBEDDING_SIZE
    if arguments.word_embedding_size not in (None, size):
        raise InputError(
            f"{arguments.word_vectors_file} has vectors of size {size}, not {arguments.word_embedding_size}."
        )
    counts = Counter(word.lower() for sentence in sentences for word in sentence.word_strings)
    frequent = sorted(word for word, count in counts.items() if count >= arguments.min_word_count)
    tokenizer = CharGruTokenizer.from_words([*vectors, *frequent])
    shared = {field.name for field in dataclasses.fields(CharGruConfig)} & vars(arguments).keys()
    sizes = {key: getattr(arguments, key) for key in shared - {"word_embedding_size"}}
    encoder_config = CharGruConfig(vocab_size=len(tokenizer), word_embedding_size=size, **sizes)
    model = FewShotNerForTokenClassification(FewShotNerConfig(encoder_config=encoder_config, **settings))
    assert isinstance(model.encoder, CharGruModel)
    embeddings = model.encoder.word_embeddings.weight
    if vectors:
        rows = tokenizer.convert_tokens_to_ids(list(vectors))
        with torch.no_grad():
            embeddings[rows] = torch.from_numpy(np.stack(list(vectors.values())))
    if arguments.freeze_word_vectors:
        embeddings.requires_grad_(False)
    return Checkpoint(model, tokenizer)
