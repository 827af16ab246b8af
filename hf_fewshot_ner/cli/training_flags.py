"""What `adapt` and `fit` share: labelled files in, and a saved and perhaps pushed tagger out."""

import argparse
import logging
from pathlib import Path
from typing import Any

from ..data.report import InputError
from ..models.example import Example, entity_types
from .model_flags import add_model_flags
from .outputs import check_folder
from .reading_flags import add_reading_flags, read_labelled

logger = logging.getLogger(__name__)


def add_training_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("examples", nargs="+", metavar="EXAMPLES", help="labelled files or folders; later ones correct earlier ones")
    add("--output", "-o", type=Path, required=True, metavar="DIR", help="where to save the tagger")
    add("--model", metavar="NAME", help="a checkpoint or a bare Hub encoder (default: the starter checkpoint)")
    add("--json", action="store_true", help="print the estimate as JSON")
    add("--overwrite", action="store_true", help="save even into a folder that holds other work")
    add("--push-to-hub", metavar="REPO", help="also upload the tagger, such as to me/my-tagger")
    add("--private", action="store_true", default=None, help="create that repository as private")
    add("--card-example", metavar="TEXT", help="a sentence to show in the model card, which otherwise holds none")
    add_model_flags(parser, threshold_help="saved with the tagger: it drops entities that score lower")
    add_reading_flags(parser, ("snap", "split"))


def read_training_examples(arguments: argparse.Namespace) -> list[Example]:
    """Also make sure that a tagger for their types may be saved in the output folder."""
    examples = read_labelled(arguments.examples, arguments)
    if not (types := set(entity_types(examples))):
        raise InputError(f"{', '.join(arguments.examples)}: no entity is labelled, so there is nothing to learn.")

    def is_earlier_version(config: dict[str, Any]) -> bool:
        return not types.isdisjoint(config.get("entity_types") or ()) and not config.get("onnx_encoder")

    check_folder(arguments.output, overwrite=arguments.overwrite, is_ours=is_earlier_version)
    return examples


def prepare_push(arguments: argparse.Namespace) -> None:
    from ..models.checkpoints import create_repository

    if arguments.push_to_hub:
        create_repository(arguments.push_to_hub, private=arguments.private)


def publish(tagger: Any, arguments: argparse.Namespace, **options: Any) -> None:
    logger.info("Saved the tagger to %s.", arguments.output)
    if arguments.push_to_hub:
        tagger.push_to_hub(arguments.push_to_hub, **options)
        logger.info("Pushed it to %s.", arguments.push_to_hub)
