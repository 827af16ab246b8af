"""A whole meta-training run: episodes in; a checkpoint, its card and its test scores out."""

import dataclasses
import json
import logging
import time
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed

from ..data.builder import EpisodeBuilder
from ..data.episode_settings import EpisodeSettings
from ..data.report import InputError
from ..data.splits import uses_sample
from ..evaluation.counts import episode_scores
from ..evaluation.episodes import count_episodes
from ..evaluation.features import EpisodeEncoder
from ..models.atomic import atomic_file
from ..models.checkpoints import create_repository, push, save
from .arguments import MethodArguments, ModelArguments, RunArguments
from .building import build_model
from .loop import STATE_FOLDER, discard_state, read_progress, train
from .method import Fewner, Method, UnadaptedFewner
from .objectives import EpisodeObjective

logger = logging.getLogger(__name__)

_CALIBRATION_WORDS = 40_000
_CALIBRATION_EPISODES = 64
# These change where things are or what happens after training, and never the weights.
_FREE_SETTINGS = (
    *("output_dir", "overwrite_output_dir", "data_dir", "feature_cache_dir", "feature_cache_gb", "report_to"),
    *("save_thin", "data_credit", "license", "push_to_hub", "hub_model_id", "hub_private_repo"),
    *("max_steps", "num_test_episodes", "num_train_episodes", "context_prior_variance", "type_name_weight"),
)


@dataclasses.dataclass
class MetaTrainingResult:
    """A run's model and test scores.

    Attributes:
        counts: Each test episode's numbers of correct, predicted and gold spans.
        progress: The validation history, the best step, and the processor seconds of the training steps.
        test_seconds: Processor seconds of scoring the test episodes.
    """

    method: Method
    model: Any
    tokenizer: Any
    builder: EpisodeBuilder
    scores: dict[str, dict[str, float]]
    scores_before_adaptation: dict[str, dict[str, float]]
    is_main_process: bool
    counts: dict[str, list[list[int]]]
    progress: dict[str, Any]
    test_seconds: float


def meta_train(
    data: EpisodeSettings,
    model_arguments: ModelArguments,
    run: RunArguments,
    method_arguments: MethodArguments | None = None,
    method_class: type[Method] = Fewner,
    *,
    scores_test: bool = True,
) -> MetaTrainingResult:
    """Without `scores_test`, the test sentences are still set aside, so the run can be scored later."""
    method_arguments = method_arguments or MethodArguments()
    if (run.push_to_hub or run.save_thin) and not method_class.makes_checkpoint:
        raise InputError(f"The method {method_arguments.method} makes no checkpoint to save thin or to push.")
    accelerator = Accelerator(
        mixed_precision=run.mixed_precision,
        log_with=run.report_to or None,
        project_dir=str(Path(run.output_dir, "logs")),
    )
    if not accelerator.is_main_process:
        logging.getLogger("hf_fewshot_ner").setLevel(logging.ERROR)
    if absent := set(run.report_to) - {str(tracker) for tracker in accelerator.log_with} - {"all"}:
        raise InputError(f"The tracker {min(absent)} is not installed.")
    repo_id = run.hub_model_id or Path(run.output_dir).resolve().name
    if run.push_to_hub and accelerator.is_main_process:
        repo_id = create_repository(repo_id, private=run.hub_private_repo)
    builder = EpisodeBuilder(**vars(data))
    settings = vars(data) | vars(model_arguments) | vars(run) | vars(method_arguments)
    free = (*_FREE_SETTINGS, *method_class.test_time_settings)
    identity = {name: value for name, value in settings.items() if name not in free} | {"data": builder.data_digest}
    _claim_output_dir(accelerator, run, identity)

    started = time.monotonic()
    set_seed(run.seed)
    slots = max(data.ways, builder.train_sampler.ways)
    model, tokenizer, is_new = build_model(
        model_arguments, builder.splits["train"].sentences, slots=slots, data_dir=data.data_dir
    )
    if run.save_thin and not (model.config.freeze_encoder and model.config.encoder_name):
        raise InputError("save_thin needs a frozen Hub encoder.")
    method = method_class(model, method_arguments, slots).to(accelerator.device)

    def new_encoder() -> EpisodeEncoder:
        precision = "fp32" if accelerator.mixed_precision == "no" else accelerator.mixed_precision
        return EpisodeEncoder(
            model, tokenizer, precision=precision, cache_gb=run.feature_cache_gb, cache_dir=run.feature_cache_dir
        )

    objective = EpisodeObjective(method, new_encoder(), builder.train_sampler, run.tasks_per_step)
    if is_new or not method.makes_checkpoint:
        with torch.no_grad():
            method.eval().calibrate(_first_batches(objective))
    validation_encoder = new_encoder()

    def validate() -> dict[str, float]:
        counts = _count(method, validation_encoder, builder, "validation")
        scores = {name: score[run.metric_for_best_model] for name, score in _scores(counts).items()}
        return scores | {"score": sum(scores.values()) / len(scores)} if scores else {}

    accelerator.init_trackers("hf_fewshot_ner", {name: str(value) for name, value in settings.items()})
    groups = method.train().parameter_groups(run)
    progress = train(accelerator, objective, groups, validate, run.schedule(), run.output_dir, identity)
    logger.info(
        "Trained for %.1f minutes. Keeping the weights of step %d.",
        (time.monotonic() - started) / 60,
        progress["best_step"],
    )
    del objective.encode
    validation_encoder = test_encoder = new_encoder()  # frees the cached features

    test_started = time.process_time()
    counts = _count(method, test_encoder, builder, "test") if scores_test else {}
    test_seconds, scores = time.process_time() - test_started, _scores(counts)
    model.config.card = _card_facts(builder, model.config, run, progress["best_step"], scores)
    before = {}
    if uses_sample(data) and method_class is Fewner:
        before = _scores(_count(UnadaptedFewner(model), test_encoder, builder, "test"))
    accelerator.log({f"test_{name}_{key}": value for name, score in scores.items() for key, value in score.items()})
    if accelerator.is_main_process:
        if method.makes_checkpoint:
            card_name = repo_id if run.push_to_hub else None
            save(model, run.output_dir, tokenizer=tokenizer, thin=run.save_thin, overwrite=True, card_name=card_name)
        with atomic_file(Path(run.output_dir, "test_results.json")) as file:
            json.dump(scores, file, indent=2)
    accelerator.end_training()
    if run.push_to_hub and accelerator.is_main_process:
        logger.info("Saved to %s. Pushing to %s.", run.output_dir, repo_id)
        push(model, repo_id, tokenizer=tokenizer, thin=run.save_thin)
    return MetaTrainingResult(
        method.eval(),
        model,
        tokenizer,
        builder,
        scores,
        before,
        accelerator.is_main_process,
        counts,
        progress,
        test_seconds,
    )


def _claim_output_dir(accelerator: Accelerator, run: RunArguments, identity: dict[str, Any]) -> None:
    """Make sure that the folder is empty, is this run's, or may be overwritten."""
    folder = Path(run.output_dir)
    advice = "Choose another --output_dir, or start afresh with --overwrite_output_dir."
    if folder.is_file():
        raise InputError(f"{folder}: this is a file, and output_dir must be a folder.")
    if not run.overwrite_output_dir:
        if progress := read_progress(run.output_dir):
            old = {"method": MethodArguments.method} | progress["identity"]
            if changed := [name for name, value in identity.items() if old.get(name, value) != value]:
                raise InputError(f"{folder} holds a run with different {', '.join(changed)}. {advice}")
            if progress["step"] > run.max_steps:
                raise InputError(f"{folder} holds a run that is past max_steps, at step {progress['step']}. {advice}")
        elif folder.is_dir() and not (folder / STATE_FOLDER).is_dir() and any(folder.iterdir()):
            raise InputError(f"{folder} holds other work. {advice}")
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        if run.overwrite_output_dir:
            discard_state(run.output_dir)
        (folder / STATE_FOLDER).mkdir(parents=True, exist_ok=True)
    accelerator.wait_for_everyone()


def _first_batches(objective: EpisodeObjective) -> Any:
    """Yield the first training episodes, the same in every process."""
    words = 0
    for index in range(_CALIBRATION_EPISODES):
        if words < _CALIBRATION_WORDS:
            for batch in objective.encode([objective.sampler[index]]):
                words += batch.labels.numel()
                yield batch


def _count(method: Method, encode: EpisodeEncoder, builder: EpisodeBuilder, split: str) -> dict[str, list[list[int]]]:
    samplers = {f"{builder.settings.ways}way_{shots}shot": each for shots, each in builder.samplers(split).items()}
    return {
        name: count_episodes(method, encode, sampler, builder.num_episodes(split), progress=f"Scoring {split} {name}")
        for name, sampler in samplers.items()
    }


def _scores(counts: dict[str, list[list[int]]]) -> dict[str, dict[str, float]]:
    return {name: episode_scores(rows) for name, rows in counts.items()}


def _card_facts(
    builder: EpisodeBuilder, config: Any, run: RunArguments, best_step: int, scores: dict[str, Any]
) -> dict[str, Any]:
    data, sampler = builder.settings, builder.train_sampler
    files = ", ".join(Path(file).name for file in data.train_file or ())
    dataset = data.dataset_name and (
        Path(data.dataset_name).name if Path(data.data_dir or "", data.dataset_name).exists() else data.dataset_name
    )
    sample = "The sample that comes with hf_fewshot_ner, written and labelled by a language model"
    source = run.data_credit or f"{files or dataset or sample}."
    tested = list(builder.samplers("test").values())
    settings = {
        name: getattr(config, name)
        for name in (
            "encoder_layers",
            "inner_learning_rate",
            "train_inner_steps",
            "eval_inner_steps",
            "first_order",
            "miss_margin",
        )
    }
    settings |= {
        "train_ways": sampler.ways,
        "train_shots": list(sampler.shots),
        "train_other_entities": sampler.other_entities,
    }
    settings |= {
        name: getattr(run, name)
        for name in ("max_steps", "tasks_per_step", "learning_rate", "lr_scheduler_type", "seed")
    }
    return {
        "data": f"{source} Training used {len(sampler.examples)} sentences.",
        "license": run.license,
        "types": {"training": sampler.types} | ({"test": tested[0].types} if tested else {}),
        "protocol": (
            f"{data.num_test_episodes} test episodes for each row, "
            f"drawn by the {data.sampler} sampler with seed {data.data_seed}. Other entities: {data.other_entities}."
        ),
        "scores": scores,
        "settings": settings | {"best_step": best_step},
    }
