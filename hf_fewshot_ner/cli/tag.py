"""Find the entities in text, JSON Lines, a table's column, a folder or standard input."""

import argparse
import collections
import itertools
import json
import logging
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..data.corpus import Corpus, Document
from ..data.formats import markup
from ..data.formats.registry import WRITERS, find_writer
from ..data.json_text import json_line
from ..data.own_outputs import is_as_written, mark_as_written
from ..data.report import InputError
from ..models.text_example import Example, as_example
from ..workflows.process_group import count_processes, end_processes, process_index
from .example_outputs import write_examples
from .model_flags import add_model_flags, load_tagger
from .outputs import check_file, write_page
from .reading_flags import add_text_flags, text_options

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
        help="write there; the same command resumes after a kill",
    )
    add("--html", type=Path, metavar="FILE", help="also write a page with the entities highlighted")
    add("--overwrite", action="store_true", help="replace outputs that hold other work")
    style = parser.add_mutually_exclusive_group().add_argument
    style("--json", action="store_true", help="print JSON Lines even on a terminal")
    style("--to", choices=WRITERS, help="default: by the output's name (.conll, .md for markup, .spacy), or else jsonl")
    style("--highlight", action="store_true", help="print highlighted text even into a pipe")
    add_model_flags(parser)
    add_text_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    is_main_process = process_index() == 0
    if not is_main_process:
        logging.getLogger("hf_fewshot_ner").setLevel(logging.ERROR)
    if arguments.output and arguments.output.suffix == ".html" and not arguments.html:
        arguments.output, arguments.html = None, arguments.output
    kind = find_writer(arguments.to, arguments.output)
    if kind == "docbin" and not arguments.output:
        raise InputError("DocBin is not text, so name a file with --output.")
    corpus = _checked_corpus(arguments)
    total = corpus.check()

    from ..workflows.tagging import tag_records, tag_to_file

    tagger = load_tagger(arguments)
    types = tagger.entity_types

    def finish(tagged: Path) -> None:
        # A long run gave time to edit the earlier output.
        _check_outputs(arguments)
        if arguments.html:
            _write_page(_written_documents(tagged), types, arguments.html)
        _write_output(tagged, types, kind, arguments.output)

    if arguments.output:
        tag_to_file(tagger, corpus, arguments.output.resolve(), finish, total=total)
    else:
        documents = itertools.chain.from_iterable(tag_records(tagger, corpus))
        if not is_main_process:
            collections.deque(documents, maxlen=0)
        elif arguments.html:
            _write_page(_printed(documents, types, arguments), types, arguments.html)
        else:
            collections.deque(_printed(documents, types, arguments), maxlen=0)
    end_processes()


def _check_outputs(arguments: argparse.Namespace) -> None:
    for path in filter(None, (arguments.output, arguments.html)):
        check_file(path, arguments.inputs, overwrite=arguments.overwrite, is_ours=is_as_written)


def _checked_corpus(arguments: argparse.Namespace) -> Corpus:
    outputs = [path.resolve() for path in (arguments.output, arguments.html) if path]
    if len(set(outputs)) < len(outputs):
        raise InputError("--output and --html need different files.")
    _check_outputs(arguments)

    def is_output(file: Path) -> bool:
        is_partial = file.name.endswith((".partial", ".partial.lock"))
        return is_partial or file.resolve() in outputs

    corpus = Corpus(arguments.inputs, text_options(arguments), arguments.unit, arguments.skip_bad, is_output)
    if count_processes() > 1 and corpus.is_stream:
        raise InputError("Every process reads the input, so with several it must be a file or a folder that exists.")
    return corpus


def _written_documents(path: Path) -> Iterator[Document]:
    with path.open("rb") as file:
        yield from map(json.loads, file)


def _as_example(document: Document) -> Example:
    return as_example({"text": document["text"], "entities": document["entities"]})


def _write_page(documents: Iterable[Document], types: list[str], path: Path) -> None:
    from ..web.tagged_page import render_page  # which a quick start can do without

    write_page(render_page(documents, types), path)


def _write_output(tagged: Path, types: list[str], kind: str, output: Path) -> None:
    """Only JSON Lines keeps the scores and the documents' other fields."""
    if kind == "jsonl":
        tagged.replace(output.resolve())
        logger.info("Wrote %s, as JSON Lines.", output)
    else:
        examples = list(map(_as_example, _written_documents(tagged)))
        if kind == "label-studio":  # which writes a second file
            check_file(output.with_suffix(".config.xml"), [], overwrite=False, is_ours=is_as_written)
        write_examples(examples, types, kind, output, inputs=[], overwrite=True)
        if kind == "label-studio":
            mark_as_written(output.with_suffix(".config.xml"))
    mark_as_written(output)


def _printed(documents: Iterable[Document], types: list[str], arguments: argparse.Namespace) -> Iterator[Document]:
    if arguments.to not in (None, "jsonl", "markup"):
        whole = list(documents)
        write_examples(list(map(_as_example, whole)), types, arguments.to, None, inputs=[], overwrite=False)
        yield from whole
        return
    highlights = arguments.highlight or (sys.stdout.isatty() and not (arguments.json or arguments.to))
    markup_writer = markup.LineWriter()
    for document in documents:
        if highlights:
            from .terminal import print_highlighted

            print_highlighted(document, types)
        elif arguments.to == "markup":
            print(markup_writer.lines(_as_example(document)), end="", flush=True)
        else:
            print(json_line(document), end="", flush=True)
        yield document
