"""Pick the sentences that are most worth labelling next, with the tagger's guesses to correct."""

import argparse
from pathlib import Path

from ..data.corpus import Corpus
from ..data.formats.registry import WRITERS, find_writer
from ..data.pool import texts_without_labels
from ..data.report import InputError
from .example_outputs import write_examples
from .model_flags import add_model_flags, load_pipeline
from .outputs import check_file
from .reading_flags import add_text_flags, text_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a tagger; or for a first batch, `starter` or another starter")
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="files or folders of text, or - for standard input")
    add("--count", "-n", type=int, default=20, metavar="N", help="how many sentences (default: 20)")
    add(
        "--exclude",
        nargs="+",
        action="extend",
        type=Path,
        default=[],
        metavar="FILE",
        help="labelled or test files, whose sentences are never suggested",
    )
    add("--to", choices=WRITERS, help="default: label-studio for an output such as x.json, and otherwise as in convert")
    add("--output", "-o", type=Path, metavar="FILE", help="default: standard output")
    add("--overwrite", action="store_true", help="replace an output that exists")
    add("--max-sentences", type=int, default=5000, metavar="N", help="choose among a draw of so many (default: 5000)")
    add("--seed", type=int, default=0, help="for that draw")
    add_model_flags(parser, threshold_help="leave out guesses that score lower")
    add_text_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    if min(arguments.count, arguments.max_sentences) < 1:
        raise InputError("--count and --max-sentences must be at least 1.")
    output, inputs = arguments.output, [*arguments.inputs, *arguments.exclude]
    is_json = output and output.suffix.lower() == ".json"
    kind = find_writer(arguments.to, output, "label-studio" if is_json else "jsonl")
    if output:
        check_file(output, inputs, overwrite=arguments.overwrite)
    not_text = {path.resolve() for path in (*arguments.exclude, output) if path}
    corpus = Corpus(
        arguments.inputs,
        text_options(arguments),
        arguments.unit,
        arguments.skip_bad,
        lambda file: file.resolve() in not_text,
    )
    corpus.check()
    excluded = [text for path in arguments.exclude for text in texts_without_labels(path)]

    from ..workflows.suggesting import suggest

    tagger = load_pipeline(arguments)
    options = {name: getattr(arguments, name) for name in ("count", "max_sentences", "seed")}
    chosen = suggest(tagger, (document["text"] for document in corpus), exclude=excluded, **options)
    write_examples(chosen, tagger.entity_types, kind, output, inputs=inputs, overwrite=arguments.overwrite)
