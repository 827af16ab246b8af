"""A whole run on a mix of corpora: a mixture file in, and a starter with its card out."""

import contextlib
import gc
import hashlib
import logging
from collections.abc import Iterator
from pathlib import Path

import torch
from accelerate.utils import set_seed

from ..data.corpus import Corpus
from ..data.episodes.mixture import MixedCorpus, read_mixture
from ..data.episodes.mixture_tasks import MixtureSampler
from ..data.pool import sentence_keys
from ..data.report import InputError
from ..models.checkpoint_assembly import Checkpoint
from ..models.checkpoint_facts import CardFacts
from ..models.configuration_fewshot_ner import FewShotNerConfig
from ..models.encoder_loading import hub_options, load_tokenizer
from ..models.encoder_precision import half_dtype
from ..models.text_example import Example
from ..models.text_sentences import text_key
from .building import build_model
from .hypernyms import HypernymTeacher
from .loop import train
from .method import head_parameter_groups
from .mlm import load_language_model
from .runs import Run
from .settings import MetaTrainingSettings
from .starter_objective import StarterObjective

logger = logging.getLogger(__name__)

_ADAPTER_LEARNING_RATE = 3e-4


def train_starter(settings: MetaTrainingSettings) -> Checkpoint:
    """Train a `named` head, and any adapter, on the tasks of `settings.mixture`. Keep the last weights."""
    run = Run(settings.run)
    with _without_garbage_collection():
        corpora = _read_corpora(settings)
    flags = vars(settings.mixture) | vars(settings.model) | vars(settings.run)
    identity = run.claim_folder(flags | {"data": _digest(corpora)}, free=("mixture_file", "exclude_file"))

    set_seed(settings.run.seed)
    checkpoint, is_new = build_model(settings.model, [], slots=settings.mixture.max_ways, default_head="named")
    model = checkpoint.model.to(run.accelerator.device)
    if not model.head.reads_names or not model.has_fixed_features:
        raise InputError("A mixture trains the `named` head, and an adapter on a frozen encoder.")
    run.check_thin(checkpoint)
    sampler = MixtureSampler(
        corpora,
        max_ways=settings.mixture.max_ways,
        half_words=settings.mixture.half_words,
        seed=settings.data.data_seed,
    )
    dtype = half_dtype(run.precision, model.device.type, model.config.encoder_width)
    objective = StarterObjective(
        model,
        checkpoint.tokenizer,
        sampler,
        tasks_per_step=settings.run.tasks_per_step,
        dtype=dtype,
        teacher=_teacher(settings, model.device, dtype),
    )
    if is_new:
        objective.calibrate()

    groups = head_parameter_groups(model.head, settings.run)
    if objective.unmerged:
        rate = settings.run.encoder_learning_rate or _ADAPTER_LEARNING_RATE
        groups += objective.unmerged.parameter_groups(rate)
    progress = train(
        run.accelerator, objective, groups, dict, settings.run.schedule(), settings.run.output_dir, identity
    )
    logger.info("Training took %.0f minutes of processor time.", progress["seconds"] / 60)
    if objective.unmerged:
        objective.unmerged.merge_into(model)
    model.config.card = dict(_card_facts(corpora, model.config, settings))
    run.finish(Checkpoint(model.eval(), checkpoint.tokenizer))
    logger.info("The starter is in %s.", settings.run.output_dir)
    return checkpoint


def _teacher(settings: MetaTrainingSettings, device: torch.device, dtype: torch.dtype | None) -> HypernymTeacher | None:
    name = settings.mixture.hypernym_model
    if not name:
        return None
    options = hub_options({"token": settings.model.token, "cache_dir": settings.model.cache_dir})
    model, new_weights = load_language_model(name, options)
    if new_weights:
        raise InputError(f"{name} has no masked-LM head, so it cannot be the hypernym_model.")
    return HypernymTeacher(model.to(device, dtype), load_tokenizer(name, options))


@contextlib.contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """The corpora are millions of small objects. The collector would walk them all, again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _read_corpora(settings: MetaTrainingSettings) -> list[MixedCorpus]:
    data_dir = Path(settings.data.data_dir or "")
    excluded = set()
    for file in settings.mixture.exclude_file or ():
        examples = [Example.from_text(text) for text in Corpus([data_dir / file]).texts()]
        excluded |= sentence_keys(examples) | {text_key(example.text) for example in examples}
    return read_mixture(map(Path, settings.mixture.mixture_file or ()), data_dir, excluded)


def _digest(corpora: list[MixedCorpus]) -> str:
    digest = hashlib.sha256()
    for corpus in corpora:
        sentences = [(sentence.text, sentence.entities) for sentence in corpus.sentences]
        digest.update(ascii([corpus.weight, corpus.types, sentences]).encode())
    return digest.hexdigest()[:16]


def _card_facts(corpora: list[MixedCorpus], config: FewShotNerConfig, settings: MetaTrainingSettings) -> CardFacts:
    sentences = sum(len(corpus.sentences) for corpus in corpora)
    types = sum(len(corpus.types) for corpus in corpora)
    summary = f"Tasks were drawn from {len(corpora)} corpora, with {sentences:,} sentences and {types} types."
    shown = ("encoder_layers", "adapter_rank", "adapter_layers", "train_inner_steps", "miss_margin")
    values: dict[str, object] = {"model_name_or_path": settings.model.model_name_or_path}
    values |= {name: getattr(config, name) for name in shown}
    values |= {name: getattr(settings.mixture, name) for name in ("hypernym_model", "max_ways", "half_words")}
    for name in ("max_steps", "tasks_per_step", "learning_rate", "encoder_learning_rate", "seed"):
        values[name] = getattr(settings.run, name)
    return {
        "data": " ".join(filter(None, [summary, settings.run.data_credit])),
        "sources": list(dict.fromkeys(corpus.credit or corpus.name for corpus in corpora)),
        "license": settings.run.license,
        "settings": values,
    }
