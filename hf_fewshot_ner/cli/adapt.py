"""Make a tagger from type names, a few labelled sentences, or both."""

import argparse

from ..data.json_text import to_json
from ..data.report import InputError
from .training_flags import add_training_flags, load_base, publish, read_training_input


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_training_flags(parser)
    add("--folds", type=int, default=5, help="for the estimate of F1; 0 skips it (default: 5)")


def run(arguments: argparse.Namespace) -> None:
    if arguments.folds < 0 or arguments.folds == 1:
        raise InputError(f"--folds must be 0, or 2 or more, not {arguments.folds}.")
    given = read_training_input(arguments)

    from ..evaluation.cross_validation import adapt_and_estimate
    from .terminal import print_scores

    base = load_base(arguments, given)
    tagger, estimate = adapt_and_estimate(base, given.examples, types=given.types, folds=arguments.folds)
    tagger.save_pretrained(arguments.output, overwrite=True, thin=arguments.thin, card_example=arguments.card_example)
    if arguments.json:
        print(to_json(estimate, indent=2))
    elif estimate:
        print_scores(estimate, "Cross-validated F1")
    publish(tagger, arguments)
