"""A whole meta-training run: episodes in; a checkpoint, its card and its test scores out."""

import dataclasses
import json
import logging
import time
from collections.abc import Iterator
from pathlib import Path

import torch
from accelerate.utils import set_seed
from transformers import PreTrainedTokenizerBase

from ..data.episodes.builder import EpisodeBuilder
from ..data.episodes.splits import uses_sample
from ..data.report import InputError
from ..evaluation.counts import Comparison, counts_table, episode_scores
from ..evaluation.metric import report_scores
from ..models.checkpoint_atomic import atomic_file
from ..models.checkpoint_facts import CardFacts, EpisodeScores
from ..models.configuration_fewshot_ner import FewShotNerConfig
from ..models.head_batches import EncodedBatch
from ..models.modeling_fewshot_ner import FewShotNerForTokenClassification
from .building import build_model
from .episode_features import EpisodeEncoder
from .episode_objective import EpisodeObjective
from .episode_scoring import tag_first_episodes
from .loop import train
from .method import Fewner, Method, UnadaptedFewner
from .runs import Run
from .settings import MetaTrainingSettings
from .state import Progress

logger = logging.getLogger(__name__)

_CALIBRATION_WORDS = 40_000
_CALIBRATION_EPISODES = 64
_CARD_MODEL_SETTINGS = (
    *("encoder_layers", "inner_learning_rate", "train_inner_steps"),
    *("eval_inner_steps", "first_order", "miss_margin"),
)
_CARD_RUN_SETTINGS = ("max_steps", "tasks_per_step", "learning_rate", "lr_scheduler_type", "seed")


@dataclasses.dataclass
class MetaTrainingResult:
    """A run's model and test scores.

    Attributes:
        counts: Each test episode's numbers of correct, predicted and gold spans.
        progress: The validation history, the best step, and the processor seconds of the training steps.
        test_seconds: Processor seconds of scoring the test episodes.
    """

    method: Method
    model: FewShotNerForTokenClassification
    tokenizer: PreTrainedTokenizerBase
    builder: EpisodeBuilder
    scores: dict[str, EpisodeScores]
    scores_before_adaptation: dict[str, EpisodeScores]
    is_main_process: bool
    counts: dict[str, list[list[int]]]
    progress: Progress
    test_seconds: float


def meta_train(settings: MetaTrainingSettings, *, scores_test: bool = True) -> MetaTrainingResult:
    """Without `scores_test`, the test sentences are still set aside, so the run can be scored later."""
    data, arguments, method_class = settings.data, settings.run, settings.method_class
    if (arguments.push_to_hub or arguments.save_thin) and not method_class.makes_checkpoint:
        raise InputError(f"The method {settings.method.method} makes no checkpoint to save thin or to push.")
    if settings.model.adapter_rank:
        raise InputError("An adapter is trained on a mixture_file. On episodes, pass --freeze_encoder false instead.")
    run = Run(arguments)
    builder = EpisodeBuilder(**vars(data))
    flags = vars(data) | vars(settings.model) | vars(arguments) | vars(settings.method)
    identity = run.claim_folder(flags | {"data": builder.data_digest}, method_class.test_time_settings)

    started = time.monotonic()
    set_seed(arguments.seed)
    slots = max(data.ways, builder.train_sampler.ways)
    sentences = builder.splits["train"].sentences
    checkpoint, is_new = build_model(settings.model, sentences, slots=slots, data_dir=data.data_dir)
    model, tokenizer = checkpoint
    if settings.method.use_type_names and not model.head.reads_names:
        raise InputError("use_type_names needs a head that reads names. Give a starter as model_name_or_path.")
    run.check_thin(checkpoint)
    method = method_class(model, settings.method, slots).to(run.accelerator.device)

    def new_encoder() -> EpisodeEncoder:
        return EpisodeEncoder(
            model,
            tokenizer,
            precision=run.precision,
            cache_gb=arguments.feature_cache_gb,
            cache_dir=arguments.feature_cache_dir,
        )

    objective = EpisodeObjective(method, new_encoder(), builder.train_sampler, arguments.tasks_per_step)
    if is_new or not method.makes_checkpoint:
        with torch.no_grad():
            method.eval().calibrate(_first_batches(objective))
    validation_encoder = new_encoder()

    def validate() -> dict[str, float]:
        tagged = _tag(method, validation_encoder, builder, "validation")
        scores = {name: episode_scores(counts_table(episodes)) for name, episodes in tagged.items()}
        return _validation_metrics(scores, arguments.metric_for_best_model)

    groups = method.train().parameter_groups(arguments)
    progress = train(run.accelerator, objective, groups, validate, arguments.schedule(), arguments.output_dir, identity)
    minutes = (time.monotonic() - started) / 60
    logger.info("Trained for %.1f minutes. Keeping the weights of step %d.", minutes, progress["best_step"])
    del objective.encode
    validation_encoder = test_encoder = new_encoder()  # frees the cached features

    test_started = time.process_time()
    tagged = _tag(method, test_encoder, builder, "test") if scores_test else {}
    test_seconds = time.process_time() - test_started
    scores = _reported_scores(tagged)
    unadapted_scores = {}
    if uses_sample(data) and method_class is Fewner:
        unadapted_scores = _reported_scores(_tag(UnadaptedFewner(model), test_encoder, builder, "test"))
    model.config.card = dict(_card_facts(builder, model.config, settings, progress["best_step"], scores))
    _report(run, scores)
    run.finish(checkpoint if method.makes_checkpoint else None)
    return MetaTrainingResult(
        method=method.eval(),
        model=model,
        tokenizer=tokenizer,
        builder=builder,
        scores=scores,
        scores_before_adaptation=unadapted_scores,
        is_main_process=run.accelerator.is_main_process,
        counts={name: counts_table(episodes).tolist() for name, episodes in tagged.items()},
        progress=progress,
        test_seconds=test_seconds,
    )


def _validation_metrics(scores: dict[str, EpisodeScores], metric: str) -> dict[str, float]:
    metrics = {name: score["f1"] if metric == "f1" else score["micro_f1"] for name, score in scores.items()}
    if metrics:
        metrics["score"] = sum(metrics.values()) / len(metrics)
    return metrics


def _report(run: Run, scores: dict[str, EpisodeScores]) -> None:
    for name, score in scores.items():
        run.accelerator.log({f"test_{name}_{key}": value for key, value in score.items()})
    if run.accelerator.is_main_process:
        with atomic_file(Path(run.arguments.output_dir, "test_results.json")) as file:
            json.dump(scores, file, indent=2)


def _first_batches(objective: EpisodeObjective) -> Iterator[EncodedBatch]:
    """Yield the first training episodes, the same in every process."""
    words = 0
    for index in range(_CALIBRATION_EPISODES):
        if words < _CALIBRATION_WORDS:
            for batch in objective.encode([objective.sampler[index]]):
                words += batch.labels.numel()
                yield batch


def _tag(method: Method, encode: EpisodeEncoder, builder: EpisodeBuilder, split: str) -> dict[str, list[Comparison]]:
    tagged = {}
    for shots, sampler in builder.samplers(split).items():
        name = f"{builder.settings.ways}way_{shots}shot"
        progress = f"Scoring {split} {name}"
        tagged[name] = tag_first_episodes(method, encode, sampler, builder.num_episodes(split), progress=progress)
    return tagged


def _reported_scores(tagged: dict[str, list[Comparison]]) -> dict[str, EpisodeScores]:
    scores = {}
    for name, episodes in tagged.items():
        reported = report_scores(episodes, are_episodes=True)
        scores[name] = EpisodeScores(f1=reported["f1"], ci95=reported["ci95"], micro_f1=reported["micro_f1"])
    return scores


def _card_facts(
    builder: EpisodeBuilder,
    config: FewShotNerConfig,
    given: MetaTrainingSettings,
    best_step: int,
    scores: dict[str, EpisodeScores],
) -> CardFacts:
    data, sampler, run = builder.settings, builder.train_sampler, given.run
    types = {"training": sampler.types}
    if tested := list(builder.samplers("test").values()):
        types["test"] = tested[0].types
    settings: dict[str, object] = {name: getattr(config, name) for name in _CARD_MODEL_SETTINGS}
    settings["train_ways"] = sampler.ways
    settings["train_shots"] = list(sampler.shots)
    settings["train_other_entities"] = sampler.other_entities
    settings |= {name: getattr(run, name) for name in _CARD_RUN_SETTINGS}
    settings["best_step"] = best_step
    return {
        "data": f"{run.data_credit or _data_source(builder)} Training used {len(sampler.examples)} sentences.",
        "license": run.license,
        "types": types,
        "protocol": (
            f"{data.num_test_episodes} test episodes for each row, "
            f"drawn by the {data.sampler} sampler with seed {data.data_seed}. Other entities: {data.other_entities}."
            + (" The types' names were given." if given.method.use_type_names else "")
        ),
        "scores": scores,
        "settings": settings,
    }


def _data_source(builder: EpisodeBuilder) -> str:
    """Name the data without showing where the user keeps it."""
    data = builder.settings
    if data.train_file:
        return ", ".join(Path(file).name for file in data.train_file) + "."
    if not data.dataset_name:
        return "The sample that comes with hf_fewshot_ner, written and labelled by a language model."
    if Path(data.data_dir or "", data.dataset_name).exists():
        return f"{Path(data.dataset_name).name}."
    return f"{data.dataset_name}."
