"""Make a tagger from a few labelled sentences."""

import argparse
import logging
from pathlib import Path
from typing import Any

from ..data.report import InputError
from ..data.writing import to_json
from ..models.example import entity_types
from .model_flags import add_model_flags, load_pipeline
from .outputs import check_folder
from .reading_flags import add_reading_flags, read_labelled

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("examples", nargs="+", metavar="EXAMPLES", help="labelled files or folders; later ones correct earlier ones")
    add("--output", "-o", type=Path, required=True, metavar="DIR", help="where to save the tagger")
    add("--model", metavar="NAME", help="a checkpoint or a bare Hub encoder (default: the starter checkpoint)")
    add("--thin", action="store_true", help="save a few MB that name the encoder, instead of a copy of it")
    add("--folds", type=int, default=5, help="for the estimate of F1; 0 skips it (default: 5)")
    add("--json", action="store_true", help="print the estimate as JSON")
    add("--overwrite", action="store_true", help="save even into a folder that holds other work")
    add("--push-to-hub", metavar="REPO", help="also upload the tagger, such as to me/my-tagger")
    add("--private", action="store_true", default=None, help="create that repository as private")
    add("--card-example", metavar="TEXT", help="a sentence to show in the model card, which otherwise holds none")
    add_model_flags(parser, threshold_help="saved with the tagger: it drops entities that score lower")
    add_reading_flags(parser, ("snap", "split"))


def run(arguments: argparse.Namespace) -> None:
    if arguments.folds < 0 or arguments.folds == 1:
        raise InputError(f"--folds must be 0, or 2 or more, not {arguments.folds}.")
    examples = read_labelled(arguments.examples, arguments)
    if not (types := set(entity_types(examples))):
        raise InputError(f"{', '.join(arguments.examples)}: no entity is labelled, so there is nothing to learn.")

    def is_earlier_version(config: dict[str, Any]) -> bool:
        return not types.isdisjoint(config.get("entity_types") or ()) and not config.get("onnx_encoder")

    check_folder(arguments.output, overwrite=arguments.overwrite, is_ours=is_earlier_version)

    from ..evaluation.cross_validation import adapt_and_estimate
    from ..models.checkpoints import create_repository
    from .terminal import print_scores

    if arguments.push_to_hub:
        create_repository(arguments.push_to_hub, private=arguments.private)
    tagger, estimate = adapt_and_estimate(load_pipeline(arguments), examples, folds=arguments.folds)
    options = {"thin": arguments.thin, "card_example": arguments.card_example}
    tagger.save_pretrained(arguments.output, overwrite=True, **options)
    if arguments.json:
        print(to_json(estimate, indent=2))
    elif estimate:
        print_scores(estimate, "Cross-validated F1")
    logger.info("Saved the tagger to %s.", arguments.output)
    if arguments.push_to_hub:
        tagger.push_to_hub(arguments.push_to_hub, **options)
        logger.info("Pushed it to %s.", arguments.push_to_hub)
