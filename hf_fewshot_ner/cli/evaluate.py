"""Score a tagger on labelled files, and show its mistakes."""

import argparse

from ..data.json_text import to_json
from .model_flags import add_model_flags, load_adapted_pipeline
from .reading_flags import add_reading_flags, read_labelled


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a tagger's folder, or its name on the Hub")
    add("data", nargs="+", metavar="DATA", help="labelled files or folders")
    add("--json", action="store_true", help="print the scores and every mistake as JSON")
    add("--mistakes", type=int, default=5, metavar="N", help="how many of each kind to show (default: 5)")
    add_model_flags(parser)
    add_reading_flags(parser, ())


def run(arguments: argparse.Namespace) -> None:
    examples = read_labelled(arguments.data, arguments)

    from ..evaluation.scoring import evaluate_tagger
    from .terminal import print_mistakes, print_scores

    scores = evaluate_tagger(load_adapted_pipeline(arguments), examples)
    if arguments.json:
        print(to_json(scores, indent=2))
    else:
        print_mistakes(scores["mistakes"], max(arguments.mistakes, 0))
        print_scores(scores, "F1")
