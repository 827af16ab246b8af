"""The flags of the commands that learn from unlabelled text."""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..data.corpus import Corpus
from ..data.options import ReadOptions


def add_raw_text_flags(parser: argparse.ArgumentParser, *, required: bool = False) -> None:
    add = parser.add_argument
    add(
        "--unlabeled",
        nargs="+",
        action="extend",
        type=Path,
        default=[],
        required=required,
        metavar="PATH",
        help="files or folders of text",
    )
    add("--unlabeled-column", metavar="NAME", help="the field or column that holds that text (default: detected)")


def read_raw_text(arguments: argparse.Namespace, labelled_files: Iterable[str]) -> Iterator[str]:
    """In a folder, the labelled files and the output are not taken for text."""
    labelled = {Path(file).resolve() for file in labelled_files}
    output = arguments.output.resolve()

    def is_excluded(file: Path) -> bool:
        return file.resolve() in labelled or file.resolve().is_relative_to(output)

    options = ReadOptions(text_column=arguments.unlabeled_column, encoding=arguments.encoding)
    return Corpus(arguments.unlabeled, options, skip_bad=arguments.skip_bad, is_excluded=is_excluded).texts()
