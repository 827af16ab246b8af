"""Read labelled files of any kind, and write JSON Lines, CoNLL, or tasks for Label Studio or doccano."""

import argparse
from pathlib import Path

from ..models.example import entity_types
from ..models.tags import SCHEMES
from .example_outputs import KINDS, write_examples
from .reading_flags import add_reading_flags, read_labelled

_SUFFIXES = {".conll": "conll", ".iob": "conll", ".bio": "conll", ".tsv": "conll"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="labelled files or folders, or - for standard input")
    add(
        "--to",
        choices=KINDS,
        help="default: jsonl, or conll for an output such as x.conll",
    )
    add("--scheme", type=str.upper, choices=SCHEMES, default="IOB2", help="CoNLL's tags (default: IOB2)")
    add("--output", "-o", type=Path, metavar="FILE", help="default: standard output")
    add("--overwrite", action="store_true", help="replace an output that exists")
    add_reading_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    output: Path | None = arguments.output
    kind = arguments.to or _SUFFIXES.get(output.suffix.lower() if output else "", "jsonl")
    examples = read_labelled(arguments.files, arguments)
    options = {"inputs": arguments.files, "overwrite": arguments.overwrite, "scheme": arguments.scheme}
    write_examples(examples, entity_types(examples), kind, output, **options)
