"""Save, load and push whole and thin checkpoints."""

import copy
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, get_token
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from transformers import PreTrainedConfig, PreTrainedModel
from transformers.utils import CONFIG_NAME, SAFE_WEIGHTS_NAME, cached_file

from .atomic import atomic_folder
from .configuration_fewshot_ner import FewShotNerConfig
from .encoders import CheckpointError, loading, quiet, shared_encoder, weight_digest
from .model_card import render_card

_HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "token", "revision", "subfolder")
# These say where a checkpoint is in its own repository, and mean nothing in its encoder's.
_LOCATION_OPTIONS = ("revision", "subfolder")
_CODE_FOLDER = Path(__file__).parent
_PIPELINE_ENTRY = {"impl": "pipeline_ner.NerPipeline", "pt": ["AutoModelForTokenClassification"]}
_WEIGHT_FILES = re.compile(r"model(-\d+-of-\d+)?\.safetensors(\.index\.json)?|encoder\.onnx(\.data)?")
_TOKENIZER_FILES = re.compile(
    r"tokenizer(_config)?\.json|(special_tokens_map|added_tokens|vocab)\.json|(vocab|merges)\.txt"
)


def hub_options(options: dict[str, Any], *, for_encoder: bool = False) -> dict[str, Any]:
    names = [name for name in _HUB_OPTIONS if not (for_encoder and name in _LOCATION_OPTIONS)]
    return {name: options[name] for name in names if options.get(name) is not None}


def read_config(name: str | os.PathLike[str], options: dict[str, Any]) -> dict[str, Any]:
    """Return config.json as it stands, for a checkpoint of any kind."""
    path = Path(name, options.get("subfolder") or "")
    if path.is_file():
        raise CheckpointError(
            f"{name}: this is a file, and a checkpoint is a folder or a name on the Hugging Face Hub."
        )
    if path.is_dir() and not (path / CONFIG_NAME).is_file():
        raise CheckpointError(f"{name}: this folder has no {CONFIG_NAME}, so it is not a checkpoint.")
    with loading(name):
        settings = PreTrainedConfig.get_config_dict(name, **hub_options(options))[0]
        if "model_type" not in settings:
            raise CheckpointError(
                f"{name}: its {CONFIG_NAME} names no model_type, so this is not a transformers checkpoint."
            )
        return settings


def saved_config(folder: Path) -> dict[str, Any] | None:
    """Return the config of the tagger saved in a folder, if there is one."""
    try:
        settings = json.loads((folder / CONFIG_NAME).read_text("utf-8"))
    except (OSError, ValueError):
        return None
    return (
        settings if isinstance(settings, dict) and settings.get("model_type") == FewShotNerConfig.model_type else None
    )


def load_model(
    cls: Any,
    load_whole: Callable[..., Any],
    name: Any,
    encoder_name: str | None,
    args: tuple[Any, ...],
    options: dict[str, Any],
) -> Any:
    wants_info = options.pop("output_loading_info", False)
    config = options.get("config")
    if not isinstance(config, PreTrainedConfig):
        settings = read_config(config or name, options)
        if settings["model_type"] != FewShotNerConfig.model_type:
            raise CheckpointError(
                f"{name}: this is a {settings['model_type']} checkpoint. "
                "NerPipeline.from_pretrained can put a head on a bare encoder."
            )
        with loading(name):
            config = FewShotNerConfig.from_dict(settings)
    if config.onnx_encoder:
        raise CheckpointError(f"{name}: this is an ONNX export. Load it with hf_fewshot_ner.OnnxNerPipeline.")
    if config.encoder_digest:
        source = encoder_name or config.encoder_name
        config = copy.deepcopy(config)
        encoder = shared_encoder(
            source, config.encoder_layers, config.encoder_digest, **hub_options(options, for_encoder=True)
        )
        config.encoder_name, config.encoder_digest = source, None
        model, info = load_head(cls(config, encoder), name, options), {}
    else:
        with loading(name):
            model, info = load_whole(name, *args, output_loading_info=True, **options)
        _require_weights(name, [*info["missing_keys"], *(key for key, *_ in info["mismatched_keys"])])
    model.eval()
    return (model, info) if wants_info else model


def load_head(model: Any, name: Any, options: dict[str, Any]) -> Any:
    """Fill a model that already has its encoder from a checkpoint that holds the rest."""
    with loading(name):
        weights = load_file(str(cached_file(name, SAFE_WEIGHTS_NAME, **hub_options(options))))
        _require_weights(
            name,
            [
                key
                for key in model.load_state_dict(weights, strict=False).missing_keys
                if not key.startswith("encoder.")
            ],
        )
    return model.eval()


def _require_weights(name: Any, missing: list[str]) -> None:
    if missing:
        raise CheckpointError(
            f"{name}: the checkpoint is damaged. {len(missing)} of its weights are missing, such as {min(missing)}."
        )


def save(
    model: Any,
    directory: str | os.PathLike[str],
    *,
    tokenizer: Any = None,
    thin: bool = False,
    overwrite: bool = False,
    card_name: str | None = None,
    card_example: str | None = None,
    **options: Any,
) -> None:
    """Write a checkpoint whole or not at all. Files in the folder that are not part of a checkpoint stay."""
    if options.pop("push_to_hub", False):
        raise ValueError("Call push_to_hub after save_pretrained: it also uploads the model card.")
    if not options.pop("is_main_process", True):
        return

    def write(folder: Path) -> None:
        if thin:
            _write_thin(model, folder)
        else:
            _write_whole(model, folder, options)
            if tokenizer is not None:
                tokenizer.save_pretrained(folder)
        card = render_card(model.config, card_name or Path(directory).resolve().name, thin=thin, example=card_example)
        (folder / "README.md").write_text(card, "utf-8")

    _write_checkpoint(Path(directory), write, overwrite=overwrite, replaces_tokenizer=thin or tokenizer is not None)


def _write_checkpoint(
    target: Path, write: Callable[[Path], None], *, overwrite: bool, replaces_tokenizer: bool
) -> None:
    if target.is_file():
        raise CheckpointError(f"{target}: this is a file, and a checkpoint needs a folder.")
    is_ours = saved_config(target) is not None

    def is_stale(name: str) -> bool:
        is_code = name.endswith(".py") and is_ours and (_CODE_FOLDER / name).is_file() and name != "__init__.py"
        return is_code or bool(
            _WEIGHT_FILES.fullmatch(name) or (replaces_tokenizer and _TOKENIZER_FILES.fullmatch(name))
        )

    try:
        with atomic_folder(target, is_stale=is_stale) as folder, quiet():
            write(folder)
            existing = [entry.name for entry in target.iterdir()] if target.is_dir() else []
            if not (is_ours or overwrite) and (
                lost := [name for name in existing if is_stale(name) or (folder / name).exists()]
            ):
                raise CheckpointError(
                    f"{target}: saving here would replace {min(lost)}, which is other work. Pass overwrite=True."
                )
    except CheckpointError:
        raise
    except (OSError, SafetensorError) as error:
        raise CheckpointError(
            f"{target}: the checkpoint could not be saved ({error}). The folder is as it was."
        ) from error


def _write_whole(model: Any, folder: Path, options: dict[str, Any]) -> None:
    if model.config.onnx_encoder:
        _write_head(model, folder)
        for file in model.encoder.files:
            shutil.copyfile(file, folder / file.name)
        return
    # Remote code has the pipeline's file only if it was loaded as a pipeline.
    has_pipeline = (_CODE_FOLDER / "pipeline_ner.py").is_file()
    # Without its own entry, the alias "ner" would get the stock argmax.
    model.config.custom_pipelines = dict.fromkeys(
        ("token-classification", "ner") if has_pipeline else (), _PIPELINE_ENTRY
    )
    options.setdefault("save_original_format", False)
    PreTrainedModel.save_pretrained(model, folder, **options)
    for file in _CODE_FOLDER.glob("[a-z]*.py"):
        shutil.copyfile(file, folder / file.name)


def _write_thin(model: Any, folder: Path) -> None:
    if model.config.onnx_encoder:
        raise ValueError("An ONNX export cannot be thin. Save the original tagger thin instead.")
    if not (model.config.freeze_encoder and model.config.encoder_name):
        raise ValueError("This tagger's encoder was trained, so it cannot be loaded by name. Save the tagger whole.")
    _write_head(model, folder, encoder_digest=weight_digest(model.encoder))


def _write_head(model: Any, folder: Path, **config_changes: Any) -> None:
    """Write the config, and every weight but the encoder's."""
    config = copy.deepcopy(model.config)
    config.update(config_changes)
    settings = {
        name: value
        for name, value in json.loads(config.to_json_string()).items()
        if name not in ("auto_map", "custom_pipelines")
    }
    (folder / CONFIG_NAME).write_text(json.dumps(settings, indent=2, sort_keys=True) + "\n", "utf-8")
    weights = {
        name: value.cpu().contiguous() for name, value in model.state_dict().items() if not name.startswith("encoder.")
    }
    save_file(weights, folder / SAFE_WEIGHTS_NAME, metadata={"format": "pt"})


def create_repository(repo_id: str, *, private: bool | None = None, token: str | bool | None = None) -> str:
    """Return the repository's full name. Call it before long work, to learn early that the push would fail."""
    if not isinstance(token, str) and not get_token():
        raise CheckpointError(f"Pushing to {repo_id} needs a Hugging Face token. Run `hf auth login`, or set HF_TOKEN.")
    try:
        return HfApi(token=token).create_repo(repo_id, private=private, exist_ok=True).repo_id
    except Exception as error:  # the HTTP client's own errors are not OSErrors
        raise CheckpointError(
            f"The repository {repo_id} cannot be created or reached on the Hugging Face Hub: {error}"
        ) from error


def push(
    model: Any,
    repo_id: str,
    *,
    private: bool | None = None,
    token: str | bool | None = None,
    commit_message: str | None = None,
    commit_description: str | None = None,
    revision: str | None = None,
    create_pr: bool = False,
    **save_options: Any,
) -> Any:
    """Upload in one commit. The inherited `push_to_hub` would replace the model card with a blank one."""
    repo_id = create_repository(repo_id, private=private, token=token)
    api = HfApi(token=token)
    if model.config.sentence_digests:  # with them, anyone could confirm a guess at a private sentence
        model = model.with_context(model.config.entity_types, model.context)
        model.config.sentence_digests = None
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary, "checkpoint")
        save(model, folder, card_name=repo_id, **save_options)
        try:
            if revision and not create_pr and not revision.startswith("refs/pr"):
                api.create_branch(repo_id, branch=revision, exist_ok=True)
            return api.upload_folder(
                repo_id=repo_id,
                folder_path=folder,
                commit_message=commit_message or "Upload tagger",
                commit_description=commit_description,
                revision=revision,
                create_pr=create_pr,
            )
        except Exception as error:
            raise CheckpointError(f"The push to {repo_id} failed, and nothing local has changed: {error}") from error
