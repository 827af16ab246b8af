"""Score a tagger on labelled files, and show its mistakes."""

import argparse
from pathlib import Path

from ..data.json_text import to_json
from ..data.own_outputs import is_as_written
from .model_flags import add_model_flags, load_tagger
from .outputs import check_file, write_page
from .reading_flags import add_reading_flags, read_labelled


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a tagger's folder, or its name on the Hub")
    add("data", nargs="+", metavar="DATA", help="labelled files or folders")
    add("--json", action="store_true", help="print the scores and every mistake as JSON")
    add("--mistakes", type=int, default=5, metavar="N", help="how many of each kind to show (default: 5)")
    add("--html", type=Path, metavar="FILE", help="also write a page with the scores and every mistake")
    add("--overwrite", action="store_true", help="replace a page that holds other work")
    add_model_flags(parser)
    add_reading_flags(parser, ())


def run(arguments: argparse.Namespace) -> None:
    if arguments.html:
        check_file(arguments.html, arguments.data, overwrite=arguments.overwrite, is_ours=is_as_written)
    examples = read_labelled(arguments.data, arguments)

    from ..evaluation.scoring import evaluate_tagger
    from ..web.evaluation_page import render_evaluation
    from .terminal import print_diagnosis, print_scores

    scores = evaluate_tagger(load_tagger(arguments), examples)
    if arguments.html:
        write_page(render_evaluation(scores), arguments.html)
    if arguments.json:
        print(to_json(scores, indent=2))
    else:
        print_diagnosis(scores, max(arguments.mistakes, 0))
        print_scores(scores, "F1")
