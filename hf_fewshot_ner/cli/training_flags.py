"""What `adapt` and `fit` share: types and labelled files in, and a saved and perhaps pushed tagger out."""

import argparse
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..data.report import InputError
from ..data.type_files import read_types
from ..models.text_example import Example, entity_types
from ..models.text_types import TypeDefinition
from .model_flags import add_model_flags, load_pipeline
from .outputs import check_folder
from .reading_flags import add_reading_flags, read_labelled

if TYPE_CHECKING:
    from ..models.pipeline_ner import NerPipeline

logger = logging.getLogger(__name__)


class TrainingInput(NamedTuple):
    examples: list[Example]
    types: dict[str, TypeDefinition]


def add_training_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("examples", nargs="*", metavar="EXAMPLES", help="labelled files or folders; later ones correct earlier ones")
    add("--types", metavar="A,B", help="the types' names, or a YAML file that adds descriptions, terms and patterns")
    add("--output", "-o", type=Path, required=True, metavar="DIR", help="where to save the tagger")
    add(
        "--model",
        metavar="NAME",
        help="starter (the default), starter-small, starter-multilingual, auto, a checkpoint or a Hub encoder",
    )
    add("--thin", action="store_true", help="save a few MB that name the encoder, instead of a copy of it")
    add("--json", action="store_true", help="print the estimate as JSON")
    add("--overwrite", action="store_true", help="save even into a folder that holds other work")
    add("--push-to-hub", metavar="REPO", help="also upload the tagger, such as to me/my-tagger")
    add("--private", action="store_true", default=None, help="create that repository as private")
    add("--card-example", metavar="TEXT", help="a sentence to show in the model card, which otherwise holds none")
    add_model_flags(parser, threshold_help="saved with the tagger: it drops entities that score lower")
    add_reading_flags(parser, ("snap", "split"))


def read_training_input(arguments: argparse.Namespace) -> TrainingInput:
    """Also make sure that a tagger for these types may be saved in the output folder."""
    if not arguments.examples and arguments.types is None:
        raise InputError("Give labelled files, or name the types, as in --types Drug,Disease.")
    described = {} if arguments.types is None else read_types(arguments.types)
    examples = read_labelled(arguments.examples, arguments) if arguments.examples else []
    types = {*entity_types(examples), *described}
    if not types:
        raise InputError(f"{', '.join(arguments.examples)}: no entity is labelled, so there is nothing to learn.")

    def is_earlier_version(config: Mapping[str, object]) -> bool:
        earlier = config.get("entity_types")
        return isinstance(earlier, list) and not types.isdisjoint(earlier) and not config.get("onnx_encoder")

    check_folder(arguments.output, overwrite=arguments.overwrite, is_ours=is_earlier_version)
    return TrainingInput(examples, described)


def load_base(arguments: argparse.Namespace, given: TrainingInput, texts: Sequence[str] = ()) -> "NerPipeline":
    """Load what is to be adapted, once it is clear that a push could follow."""
    from ..models.checkpoint_hub import create_repository
    from ..models.text_task import Task
    from ..workflows.choosing import AUTO, choose_starter

    if arguments.push_to_hub:
        create_repository(arguments.push_to_hub, private=arguments.private)
    if arguments.model == AUTO and not Path(AUTO).exists():
        return choose_starter(Task.from_input(*given), lambda name: load_pipeline(arguments, name), texts)
    return load_pipeline(arguments)


def publish(tagger: "NerPipeline", arguments: argparse.Namespace) -> None:
    logger.info("Saved the tagger to %s.", arguments.output)
    if arguments.push_to_hub:
        tagger.push_to_hub(
            arguments.push_to_hub, thin=arguments.thin, private=arguments.private, card_example=arguments.card_example
        )
        logger.info("Pushed it to %s.", arguments.push_to_hub)
