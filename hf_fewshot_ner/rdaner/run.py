"""A whole RDANER run: a seed, a pool and a domain corpus in; a tagger, its card and its scores out."""

import dataclasses
import json
import logging
from pathlib import Path
from typing import Any

from accelerate import Accelerator

from ..data.report import InputError
from ..models.atomic import atomic_file
from ..models.checkpoints import create_repository, push, read_config, save
from ..models.configuration_fewshot_ner import FewShotNerConfig
from ..training.mlm import MlmArguments
from ..training.processes import on_main_process
from .arguments import DataArguments, RdanerArguments
from .bootstrapping import bootstrap, seed_stage
from .inputs import Inputs, domain_texts, read_inputs, uses_sample
from .language_model import domain_language_model
from .report import RdanerResult, draw_sweep
from .rounds import STAGES_FOLDER, Rounds

logger = logging.getLogger(__name__)


def run_rdaner(data: DataArguments, mlm: MlmArguments, run: RdanerArguments) -> RdanerResult:
    accelerator = Accelerator(mixed_precision=run.mixed_precision)
    if not accelerator.is_main_process:
        logging.getLogger("hf_fewshot_ner").setLevel(logging.ERROR)
    has_labels = bool(data.train_file) or uses_sample(data)
    if not has_labels and (run.skip_mlm or data.validation_file or data.test_file or data.unlabeled_file):
        raise InputError("Give the labelled seed as train_file. Without one, only MLM on a domain corpus can run.")
    inputs = read_inputs(data, run.seed, needs_dev=run.max_rounds > 0) if has_labels else None
    repo_id = run.hub_model_id or Path(run.output_dir).resolve().name
    if run.push_to_hub and inputs:
        repo_id = on_main_process(lambda: create_repository(repo_id, private=run.hub_private_repo))
    on_main_process(lambda: _claim_output_dir(run))

    encoder, mlm_result = _language_model(accelerator, data, inputs, mlm, run)
    result = RdanerResult(run.output_dir, encoder, mlm_result, accelerator.is_main_process)
    if inputs:
        rounds = Rounds(accelerator, inputs, run)
        history = bootstrap(rounds, encoder)
        base = [seed_stage(rounds, "base", run.model_name_or_path)] if run.score_base_model and mlm_result else []
        # Only now, and only these: the other rounds' test scores could but tempt a choice.
        for stage in (*base, history.rounds[0], history.best) if inputs.test else ():
            stage.test = rounds.score(stage.key, "test")
        result = dataclasses.replace(result, stages=[*base, *history.rounds], sweep=history.sweep, chosen=history.best)
        on_main_process(lambda: _publish(rounds.load(history.best.key), result, data, run, repo_id))
    return result


def _claim_output_dir(run: RdanerArguments) -> None:
    folder = Path(run.output_dir)
    if folder.is_file():
        raise InputError(f"{folder}: this is a file, and output_dir must be a folder.")
    if (
        folder.is_dir()
        and any(folder.iterdir())
        and not ((folder / STAGES_FOLDER).is_dir() or run.overwrite_output_dir)
    ):
        raise InputError(f"{folder} holds other work. Choose another --output_dir, or pass --overwrite_output_dir.")
    (folder / STAGES_FOLDER).mkdir(parents=True, exist_ok=True)


def _language_model(
    accelerator: Accelerator, data: DataArguments, inputs: Inputs | None, mlm: MlmArguments, run: RdanerArguments
) -> tuple[str, dict[str, Any] | None]:
    """Return the encoder that the taggers start from, and MLM's result."""
    name = run.model_name_or_path
    if run.skip_mlm or not (data.domain_corpus or data.domain_dataset_name or uses_sample(data)):
        logger.info("MLM is skipped%s.", "" if run.skip_mlm else ", as there is no domain_corpus")
        return name, None
    if (config := read_config(name, {}))["model_type"] == FewShotNerConfig.model_type:
        if not (config.get("freeze_encoder") and config.get("encoder_name")):
            raise InputError(f"{name} is a tagger with no masked-LM head. Pass --skip_mlm, or name a language model.")
        name = config["encoder_name"]
    texts = (each.text for each in inputs.seed + inputs.pool) if inputs and uses_sample(data) else domain_texts(data)
    folder = Path(run.mlm_dir or Path(run.output_dir, STAGES_FOLDER, "mlm"))
    if Path(name).resolve() == folder.resolve():
        raise InputError(f"{folder} is both the model to start from and MLM's output. Pass --skip_mlm, or --mlm_dir.")
    return str(folder), domain_language_model(accelerator, name, texts, mlm, folder, seed=run.mlm_seed)


def _publish(tagger: Any, result: RdanerResult, data: DataArguments, run: RdanerArguments, repo_id: str) -> None:
    config, name = tagger.model.config, run.model_name_or_path
    config.encoder_name = str(Path(name).resolve()) if Path(name).is_dir() else name
    sample = "The data is the sample that comes with hf_fewshot_ner, written and labelled by a language model."
    credit = run.data_credit or sample * uses_sample(data)
    columns, *rows = result.table()
    summary = " ".join(["Trained by RDANER.", credit, *result.remarks()])
    config.card |= {"license": run.license, "training": {"summary": summary, "columns": columns, "rows": rows}}
    card_name = repo_id if run.push_to_hub else None
    save(tagger.model, run.output_dir, tokenizer=tagger.tokenizer, overwrite=True, card_name=card_name)
    with atomic_file(Path(run.output_dir, "test_results.json")) as file:
        json.dump(result.to_dict(), file, indent=2)
    plot = Path(run.output_dir, "thresholds.png")
    plot.unlink(missing_ok=True)
    if len(result.sweep) > 1:
        try:
            scores = {stage.threshold or 0.0: stage.dev_f1 for stage in result.sweep}
            draw_sweep({run.weak_label_rule: scores}, result.round_0.dev_f1, plot)
        except ModuleNotFoundError as error:
            logger.warning("The sweep is not drawn. %s", error)
    if run.push_to_hub:
        logger.info("Saved to %s. Pushing to %s.", run.output_dir, repo_id)
        push(tagger.model, repo_id, tokenizer=tagger.tokenizer)
