"""Find the entities in text, JSON Lines, a table's column, a folder or standard input."""

import argparse
import collections
import json
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..data.corpus import Corpus
from ..data.report import InputError
from ..data.writing import json_line
from ..models.atomic import atomic_file
from .html_page import is_page, render_page
from .model_flags import add_model_flags, load_adapted_pipeline
from .outputs import check_file
from .reading_flags import add_text_flags, row_reader

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a tagger's folder, or its name on the Hub")
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="files or folders, or - for standard input")
    add(
        "--output",
        "-o",
        type=Path,
        metavar="FILE",
        help="write JSON Lines there; the same command resumes after a kill",
    )
    add("--html", type=Path, metavar="FILE", help="also write a page with the entities highlighted")
    add("--overwrite", action="store_true", help="replace outputs that hold other work")
    style = parser.add_mutually_exclusive_group().add_argument
    style("--json", action="store_true", help="print JSON Lines even on a terminal")
    style("--highlight", action="store_true", help="print highlighted text even into a pipe")
    add_model_flags(parser)
    add_text_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    is_main_process = int(os.environ.get("RANK", 0)) == 0
    if not is_main_process:
        logging.getLogger("hf_fewshot_ner").setLevel(logging.ERROR)
    if arguments.output and arguments.output.suffix == ".html" and not arguments.html:
        arguments.output, arguments.html = None, arguments.output
    corpus = _checked_corpus(arguments)
    total = corpus.check()

    from ..workflows.tagging import end_processes, tag_records, tag_to_file

    tagger = load_adapted_pipeline(arguments)
    if arguments.output:
        tag_to_file(tagger, corpus, arguments.output.resolve(), total=total)
        logger.info("Wrote %s.", arguments.output)
        records = _written_records(arguments.output) if arguments.html and is_main_process else iter(())
    else:
        records = (record for batch in tag_records(tagger, corpus) for record in batch)
        records = _printed(records, tagger.entity_types, arguments) if is_main_process else records
    if arguments.html and is_main_process:
        with atomic_file(arguments.html) as file:
            file.writelines(render_page(records, tagger.entity_types))
        logger.info("Wrote %s.", arguments.html)
    collections.deque(records, maxlen=0)
    end_processes()


def _checked_corpus(arguments: argparse.Namespace) -> Corpus:
    outputs = [path.resolve() for path in (arguments.output, arguments.html) if path]
    if len(set(outputs)) < len(outputs):
        raise InputError("--output and --html need different files.")
    for path, is_ours in ((arguments.output, _is_tagger_output), (arguments.html, is_page)):
        if path:
            check_file(path, arguments.inputs, overwrite=arguments.overwrite, is_ours=is_ours)

    def is_output(file: Path) -> bool:
        is_partial = file.name.endswith((".partial", ".partial.lock"))
        return is_partial or file.resolve() in outputs

    corpus = Corpus(arguments.inputs, row_reader(arguments), arguments.skip_bad, is_output)
    if int(os.environ.get("WORLD_SIZE", 1)) > 1 and corpus.is_stream:
        raise InputError("Every process reads the input, so with several it must be a file or a folder that exists.")
    return corpus


def _written_records(path: Path) -> Iterator[dict[str, Any]]:
    with path.open("rb") as file:
        yield from map(json.loads, file)


def _is_tagger_output(path: Path) -> bool:
    """A span without a score was put there by a person."""
    try:
        return all("score" in entity for record in _written_records(path) for entity in record["entities"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return False


def _printed(
    records: Iterable[dict[str, Any]], types: list[str], arguments: argparse.Namespace
) -> Iterator[dict[str, Any]]:
    from .terminal import print_highlighted

    highlights = arguments.highlight or (sys.stdout.isatty() and not arguments.json)
    for record in records:
        if highlights:
            print_highlighted(record, types)
        else:
            sys.stdout.write(json_line(record))
            sys.stdout.flush()
        yield record
