"""Read labelled files of any kind, and write JSON Lines, CoNLL or Label Studio tasks."""

import argparse
import logging
import sys
from pathlib import Path

from ..data.writing import label_studio_config, to_conll, to_jsonl, to_label_studio
from ..models.atomic import atomic_file
from ..models.example import entity_types
from ..models.tags import SCHEMES
from .outputs import check_file
from .reading_flags import add_reading_flags, read_labelled

logger = logging.getLogger(__name__)

_SUFFIXES = {".conll": "conll", ".iob": "conll", ".bio": "conll", ".tsv": "conll"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="labelled files or folders, or - for standard input")
    add(
        "--to",
        choices=("jsonl", "conll", "label-studio"),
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
    writers = {"jsonl": to_jsonl, "label-studio": to_label_studio}
    # Built whole first, so that a fault leaves no half on standard output.
    content = "".join(to_conll(examples, arguments.scheme) if kind == "conll" else writers[kind](examples))
    config = label_studio_config(entity_types(examples)) if kind == "label-studio" else None
    if output is None:
        sys.stdout.write(content)
        if config:
            logger.info("Label Studio's labelling config for these tasks:\n%s", config)
        return
    files = {output: content} | ({output.with_suffix(".config.xml"): config} if config else {})
    for path, text in files.items():
        if not (path.is_file() and path.read_bytes() == text.encode("utf-8", "replace")):
            check_file(path, arguments.files, overwrite=arguments.overwrite)
    for path, text in files.items():
        with atomic_file(path) as file:
            file.write(text)
        logger.info("Wrote %s.", path)
