"""A whole RDANER run: a seed, a pool and a domain corpus in; a tagger, its card and its scores out."""

import json
import logging
from pathlib import Path

from accelerate import Accelerator

from ..data.report import InputError
from ..models.checkpoint_assembly import checkpoint_location
from ..models.checkpoint_atomic import atomic_file
from ..models.checkpoint_files import check_output
from ..models.checkpoint_hub import create_repository, push
from ..models.checkpoint_loading import read_config
from ..models.checkpoint_saving import save
from ..models.encoder_loading import encoder_hub_options
from ..models.pipeline_ner import NerPipeline
from ..models.text_example import count_mentions
from ..self_training.rounds import Round, self_train
from ..training.mlm import MlmArguments, MlmResult
from ..training.processes import on_main_process
from .arguments import DataArguments, RdanerArguments
from .inputs import Inputs, domain_texts, read_inputs, uses_sample
from .language_model import domain_language_model, with_adapter
from .learner import STEPS_FOLDER, RdanerLearner
from .report import RdanerResult, RoundResult, draw_sweep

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
        learner = RdanerLearner(accelerator, inputs, run, encoder)
        best = _train_taggers(learner, result)
        on_main_process(lambda: _publish(learner.load(best), result, data, run, repo_id))
    return result


def _train_taggers(learner: RdanerLearner, result: RdanerResult) -> str:
    """Fill in the result, and return the name of the best tagger."""
    run, inputs = learner.run, learner.inputs
    first = learner.train("round_0", learner.encoder)
    if run.max_rounds and not inputs.pool:
        logger.warning("The pool is empty, so there is no bootstrapping. Give an unlabeled_file.")
    max_rounds = run.max_rounds if inputs.pool else 0
    history = self_train(learner, first, thresholds=run.thresholds, max_rounds=max_rounds, patience=run.patience)

    def described(name: str, each: Round[str], *, is_tested: bool = False) -> RoundResult:
        return RoundResult(
            name=name,
            seconds=learner.seconds[each.tagger],
            dev=learner.scores(each.tagger, "dev") if inputs.dev else None,
            test=learner.scores(each.tagger, "test") if inputs.test and is_tested else None,
            threshold=each.threshold,
            weak_entities=count_mentions(each.weak).total() or None,
        )

    if run.score_base_model and result.mlm:
        base = Round(0, learner.train("base", run.model_name_or_path), None)
        result.rounds.append(described("base", base, is_tested=True))
    for each in history.rounds:
        # Only now, and only these: the other rounds' test scores could but tempt a choice.
        result.rounds.append(described(f"round_{each.number}", each, is_tested=each.number in (0, history.best.number)))
        if each is history.best:
            result.chosen = result.rounds[-1]
    result.sweep = [described("round_1", each) for each in history.sweep]
    return history.best.tagger


def _claim_output_dir(run: RdanerArguments) -> None:
    folder = Path(run.output_dir)
    check_output(
        folder,
        is_folder=True,
        overwrite=run.overwrite_output_dir,
        flag="--overwrite_output_dir",
        is_ours=lambda path: (path / STEPS_FOLDER).is_dir(),
    )
    (folder / STEPS_FOLDER).mkdir(parents=True, exist_ok=True)


def _language_model(
    accelerator: Accelerator, data: DataArguments, inputs: Inputs | None, mlm: MlmArguments, run: RdanerArguments
) -> tuple[str, MlmResult | None]:
    """Return the encoder that the taggers start from, and MLM's result."""
    name = run.model_name_or_path
    if run.skip_mlm or not (data.domain_corpus or data.domain_dataset_name or uses_sample(data)):
        logger.info("MLM is skipped%s.", "" if run.skip_mlm else ", as there is no domain_corpus")
        return name, None
    options = run.hub_options()
    if config := read_config(checkpoint_location(name), options):
        if not config.can_be_thin:
            raise InputError(f"{name} is a tagger with no masked-LM head. Pass --skip_mlm, or name a language model.")
        name, options = str(config.encoder_name), encoder_hub_options(config, options)
    texts = (each.text for each in inputs.seed + inputs.pool) if inputs and uses_sample(data) else domain_texts(data)
    folder = Path(run.mlm_dir or Path(run.output_dir, STEPS_FOLDER, "mlm"))
    if Path(name).resolve() == folder.resolve():
        raise InputError(f"{folder} is both the model to start from and MLM's output. Pass --skip_mlm, or --mlm_dir.")
    result = domain_language_model(accelerator, name, texts, mlm, folder, hub_options=options, seed=run.mlm_seed)
    if config is None or not config.adapter_rank or inputs is None:
        return str(folder), result
    merged = Path(run.output_dir, STEPS_FOLDER, "mlm_with_adapter")
    with_adapter(run.model_name_or_path, folder, merged, run.hub_options())
    return str(merged), result


def _publish(
    tagger: NerPipeline, result: RdanerResult, data: DataArguments, run: RdanerArguments, repo_id: str
) -> None:
    config, name = tagger.model.config, run.model_name_or_path
    config.encoder_name = str(Path(name).resolve()) if Path(name).is_dir() else name
    sample = "The data is the sample that comes with hf_fewshot_ner, written and labelled by a language model."
    credit = run.data_credit or sample * uses_sample(data)
    columns, *rows = result.table()
    summary = " ".join(["Trained by RDANER.", credit, *result.remarks()])
    config.facts["license"] = run.license
    config.facts["training"] = {"summary": summary, "columns": columns, "rows": rows}
    card_name = repo_id if run.push_to_hub else None
    save(tagger.model, run.output_dir, tokenizer=tagger.tokenizer, overwrite=True, card_name=card_name)
    with atomic_file(Path(run.output_dir, "test_results.json")) as file:
        json.dump(result.to_dict(), file, indent=2)
    plot = Path(run.output_dir, "thresholds.png")
    plot.unlink(missing_ok=True)
    if len(result.sweep) > 1:
        try:
            scores = {each.threshold or 0.0: each.dev_f1 for each in result.sweep}
            draw_sweep({run.weak_label_rule: scores}, result.round_0.dev_f1, plot)
        except ModuleNotFoundError as error:
            logger.warning("The sweep is not drawn. %s", error)
    if run.push_to_hub:
        logger.info("Saved to %s. Pushing to %s.", run.output_dir, repo_id)
        push(tagger.model, repo_id, tokenizer=tagger.tokenizer)
