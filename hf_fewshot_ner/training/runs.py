"""What every meta-training run does first and last: claim its folder, and save and push its checkpoint."""

import logging
from collections.abc import Mapping
from pathlib import Path

from accelerate import Accelerator

from ..data.report import InputError
from ..models.checkpoint_assembly import Checkpoint
from ..models.checkpoint_files import check_output
from ..models.checkpoint_hub import create_repository, push
from ..models.checkpoint_saving import save
from .arguments import MethodArguments, RunArguments
from .state import STATE_FOLDER, discard_state, read_progress

logger = logging.getLogger(__name__)

# These change where things are or what happens after training, and never the weights.
_FREE_SETTINGS = (
    *("output_dir", "overwrite_output_dir", "data_dir", "feature_cache_dir", "feature_cache_gb", "report_to"),
    *("save_thin", "data_credit", "license", "push_to_hub", "hub_model_id", "hub_private_repo", "token", "cache_dir"),
    *("max_steps", "num_test_episodes", "num_train_episodes", "context_prior_variance", "type_name_weight"),
)


class Run:
    """Starts a run's processes, and checks early that its trackers and its repository can be had."""

    def __init__(self, arguments: RunArguments) -> None:
        self.arguments = arguments
        self.accelerator = Accelerator(
            mixed_precision=arguments.mixed_precision,
            log_with=list(arguments.report_to) or None,
            project_dir=str(Path(arguments.output_dir, "logs")),
        )
        if not self.accelerator.is_main_process:
            logging.getLogger("hf_fewshot_ner").setLevel(logging.ERROR)
        if absent := set(arguments.report_to) - {str(tracker) for tracker in self.accelerator.log_with} - {"all"}:
            raise InputError(f"The tracker {min(absent)} is not installed.")
        self.repo_id = None
        if arguments.push_to_hub and self.accelerator.is_main_process:
            name = arguments.hub_model_id or Path(arguments.output_dir).resolve().name
            self.repo_id = create_repository(name, private=arguments.hub_private_repo)

    @property
    def precision(self) -> str:
        """The mixed precision, as a pipeline names it."""
        return self.accelerator.mixed_precision.replace("no", "fp32")

    def claim_folder(self, settings: Mapping[str, object], free: tuple[str, ...] = ()) -> dict[str, object]:
        """Make sure that the output folder is empty, is this run's, or may be overwritten.

        Args:
            free: More settings that may differ from those of the run that is resumed.

        Returns:
            The settings that tell this run from another.
        """
        identity = {name: value for name, value in settings.items() if name not in (*_FREE_SETTINGS, *free)}
        folder = Path(self.arguments.output_dir)
        check_output(
            folder,
            is_folder=True,
            overwrite=self.arguments.overwrite_output_dir,
            flag="--overwrite_output_dir",
            is_ours=lambda path: (path / STATE_FOLDER).is_dir(),
        )
        if not self.arguments.overwrite_output_dir:
            self._require_same_run(folder, identity)
        self.accelerator.wait_for_everyone()
        if self.accelerator.is_main_process:
            if self.arguments.overwrite_output_dir:
                discard_state(folder)
            (folder / STATE_FOLDER).mkdir(parents=True, exist_ok=True)
        self.accelerator.wait_for_everyone()
        shown = {name: str(value) for name, value in settings.items() if name != "token"}
        self.accelerator.init_trackers("hf_fewshot_ner", shown)
        return identity

    def _require_same_run(self, folder: Path, identity: Mapping[str, object]) -> None:
        progress = read_progress(folder)
        if progress is None:
            return
        advice = "Choose another --output_dir, or start afresh with --overwrite_output_dir."
        old = {"method": MethodArguments.method} | (progress["identity"] or {})
        if changed := [name for name, value in identity.items() if old.get(name, value) != value]:
            raise InputError(f"{folder} holds a run with different {', '.join(changed)}. {advice}")
        if progress["step"] > self.arguments.max_steps:
            raise InputError(f"{folder} holds a run that is past max_steps, at step {progress['step']}. {advice}")

    def check_thin(self, checkpoint: Checkpoint) -> None:
        if self.arguments.save_thin and not checkpoint.model.config.can_be_thin:
            raise InputError("save_thin needs a frozen Hub encoder.")

    def finish(self, checkpoint: Checkpoint | None) -> None:
        """Save the checkpoint, if the run made one, and push it if that was asked."""
        folder, thin = self.arguments.output_dir, self.arguments.save_thin
        if checkpoint and self.accelerator.is_main_process:
            model, tokenizer = checkpoint
            save(model, folder, tokenizer=tokenizer, thin=thin, overwrite=True, card_name=self.repo_id)
        self.accelerator.end_training()
        if checkpoint and self.repo_id:
            logger.info("Saved to %s. Pushing to %s.", folder, self.repo_id)
            push(checkpoint.model, self.repo_id, tokenizer=checkpoint.tokenizer, thin=thin)
