"""Read labelled files of any kind, and write them in another format."""

import argparse
from pathlib import Path

from ..data.formats.registry import WRITERS, find_writer
from ..models.text_example import entity_types
from ..models.text_tags import SCHEMES
from .example_outputs import write_examples
from .reading_flags import add_reading_flags, read_labelled


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="labelled files or folders, or - for standard input")
    add("--to", choices=WRITERS, help="default: by the output's name (.conll, .md for markup, .spacy), or else jsonl")
    add("--scheme", type=str.upper, choices=SCHEMES, default="IOB2", help="CoNLL's tags (default: IOB2)")
    add("--output", "-o", type=Path, metavar="FILE", help="default: standard output")
    add("--overwrite", action="store_true", help="replace an output that exists")
    add_reading_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    output: Path | None = arguments.output
    kind = find_writer(arguments.to, output)
    examples = read_labelled(arguments.files, arguments)
    options = {"inputs": arguments.files, "overwrite": arguments.overwrite, "scheme": arguments.scheme}
    write_examples(examples, entity_types(examples), kind, output, **options)
