"""Make a tagger from a few labelled sentences."""

import argparse

from ..data.report import InputError
from ..data.writing import to_json
from .model_flags import load_pipeline
from .training_flags import add_training_flags, prepare_push, publish, read_training_examples


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_training_flags(parser)
    add("--thin", action="store_true", help="save a few MB that name the encoder, instead of a copy of it")
    add("--folds", type=int, default=5, help="for the estimate of F1; 0 skips it (default: 5)")


def run(arguments: argparse.Namespace) -> None:
    if arguments.folds < 0 or arguments.folds == 1:
        raise InputError(f"--folds must be 0, or 2 or more, not {arguments.folds}.")
    examples = read_training_examples(arguments)

    from ..evaluation.cross_validation import adapt_and_estimate
    from .terminal import print_scores

    prepare_push(arguments)
    tagger, estimate = adapt_and_estimate(load_pipeline(arguments), examples, folds=arguments.folds)
    options = {"thin": arguments.thin, "card_example": arguments.card_example}
    tagger.save_pretrained(arguments.output, overwrite=True, **options)
    if arguments.json:
        print(to_json(estimate, indent=2))
    elif estimate:
        print_scores(estimate, "Cross-validated F1")
    publish(tagger, arguments, **options)
