"""Write whole and thin checkpoints, whole or not at all."""

import contextlib
import copy
import json
import logging
import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import save_file
from transformers import PreTrainedModel, PreTrainedTokenizerBase
from transformers.dynamic_module_utils import get_relative_import_files
from transformers.utils import SAFE_WEIGHTS_NAME

from .checkpoint_atomic import atomic_folder, current_folder
from .checkpoint_card import is_as_rendered, render_card
from .checkpoint_errors import quiet
from .checkpoint_files import CONFIG_NAME, CheckpointError, check_output, saved_config
from .encoder_loading import weight_digest
from .protocols import Model

logger = logging.getLogger(__name__)

_CARD_NAME = "README.md"
_SPARE_CARD_NAME = "README.generated.md"
_CODE_FOLDER = Path(__file__).parent
# Every other file of a checkpoint's code is imported from one of these, in every release.
_ENTRY_FILES = ("pipeline_ner.py", "modeling_fewshot_ner.py")
_PIPELINE_ENTRY = {"impl": "pipeline_ner.NerPipeline", "pt": ["AutoModelForTokenClassification"]}
_WEIGHT_FILES = re.compile(r"model(-\d+-of-\d+)?\.safetensors(\.index\.json)?|encoder\.onnx(\.data)?|head\.onnx")
_TOKENIZER_FILES = re.compile(
    r"tokenizer(_config)?\.json|(special_tokens_map|added_tokens|vocab)\.json|(vocab|merges)\.txt"
)


def save(
    model: Model,
    directory: str | os.PathLike[str],
    *,
    tokenizer: PreTrainedTokenizerBase | None = None,
    thin: bool = False,
    overwrite: bool = False,
    card_name: str | None = None,
    card_example: str | None = None,
    **options: object,
) -> None:
    """Write a checkpoint. Files in the folder that are not part of a checkpoint stay."""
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
        (folder / _card_name(Path(directory))).write_text(card, "utf-8", "replace")

    _write_checkpoint(Path(directory), write, overwrite=overwrite, replaces_tokenizer=thin or tokenizer is not None)


def require_thin(model: Model) -> None:
    """Raise `ValueError` unless the model can be saved thin."""
    if model.config.onnx_encoder:
        raise ValueError("An ONNX export cannot be thin. Save the original tagger thin instead.")
    if not model.config.can_be_thin:
        raise ValueError("This tagger's encoder was trained, so it cannot be loaded by name. Save the tagger whole.")


def _card_name(target: Path) -> str:
    card = target / _CARD_NAME
    if not saved_config(target) or not card.is_file() or is_as_rendered(card.read_text("utf-8", "replace")):
        return _CARD_NAME
    if not (target / _SPARE_CARD_NAME).exists():
        logger.warning("%s may hold your edits, so it stays. The new card is %s.", card, _SPARE_CARD_NAME)
    return _SPARE_CARD_NAME


def _write_checkpoint(
    target: Path, write: Callable[[Path], None], *, overwrite: bool, replaces_tokenizer: bool
) -> None:
    check_output(target, is_folder=True, overwrite=True, flag="overwrite=True")
    is_checkpoint = bool(saved_config(target))
    old_code = _code_files(target) if is_checkpoint else set()

    def is_stale(name: str) -> bool:
        if name in old_code or _WEIGHT_FILES.fullmatch(name):
            return True
        return replaces_tokenizer and bool(_TOKENIZER_FILES.fullmatch(name))

    def loses_nothing(path: Path) -> bool:
        return is_checkpoint or not any(is_stale(old.name) or (staged / old.name).exists() for old in path.iterdir())

    try:
        with atomic_folder(target, is_stale=is_stale) as staged, quiet():
            write(staged)
            check_output(target, is_folder=True, overwrite=overwrite, flag="overwrite=True", is_ours=loses_nothing)
    except CheckpointError:
        raise
    except (OSError, SafetensorError) as error:
        if current_folder(target) == target:
            outcome = "could not be saved ({}). The folder is as it was."
        else:
            outcome = "is saved and loads, but not all its files are in their places ({}). Saving again finishes that."
        raise CheckpointError(f"{target}: the checkpoint {outcome.format(error)}") from error


def _code_files(folder: Path) -> set[str]:
    """Return the names of a saved checkpoint's remote code, whichever release wrote it."""
    names = set()
    for entry in _ENTRY_FILES:
        with contextlib.suppress(FileNotFoundError):  # a thin checkpoint has none
            names |= {Path(file).name for file in get_relative_import_files(folder / entry)} | {entry}
    return names


def _write_whole(model: Model, folder: Path, options: dict[str, object]) -> None:
    if model.config.onnx_encoder:
        _write_without_encoder(model, folder)
        model.encoder.save_graphs(model, folder)  # type: ignore[operator]
        return
    model.config.custom_pipelines = {}
    if (_CODE_FOLDER / "pipeline_ner.py").is_file():  # remote code has it only if it was loaded as a pipeline
        # Without its own entry, the alias "ner" would get the stock argmax.
        model.config.custom_pipelines = dict.fromkeys(("token-classification", "ner"), _PIPELINE_ENTRY)
    options.setdefault("save_original_format", False)
    PreTrainedModel.save_pretrained(model, folder, **options)  # type: ignore[arg-type]
    for file in _CODE_FOLDER.glob("[a-z]*.py"):
        shutil.copyfile(file, folder / file.name)


def _write_thin(model: Model, folder: Path) -> None:
    require_thin(model)
    digest = model.config.base_encoder_digest or weight_digest(model.encoder.parameters())
    _write_without_encoder(model, folder, encoder_digest=digest, base_encoder_digest=None)


def _write_without_encoder(model: Model, folder: Path, **config_changes: object) -> None:
    config = copy.deepcopy(model.config)
    config.update(config_changes)
    settings = json.loads(config.to_json_string())
    for name in ("auto_map", "custom_pipelines"):
        settings.pop(name, None)
    (folder / CONFIG_NAME).write_text(json.dumps(settings, indent=2, sort_keys=True) + "\n", "utf-8")

    weights = {}
    for name, weight in model.state_dict().items():
        if name.startswith("adapter."):
            weights[name] = weight.half().cpu()
        elif not name.startswith("encoder."):
            weights[name] = weight.cpu().contiguous()
    save_file(weights, folder / SAFE_WEIGHTS_NAME, metadata={"format": "pt"})
