"""The flags of the commands that read labelled files or raw text."""

import argparse
import dataclasses
from collections.abc import Sequence

from ..data.formats.plain_text import TEXT_UNITS
from ..data.formats.registry import FORMATS, LABELLED_FORMATS
from ..data.options import MID_WORD_RULES, NESTED_RULES, SPAN_ENDS, ReadOptions
from ..data.reading import read_examples
from ..data.type_files import split_names
from ..models.text_example import Example


def add_reading_flags(parser: argparse.ArgumentParser, mid_word_rules: Sequence[str] = MID_WORD_RULES) -> None:
    """With no `mid_word_rules`, edges inside a word stay where they are."""
    add = parser.add_argument_group("reading (all detected by default; lists are separated by commas)").add_argument
    add("--format", choices=LABELLED_FORMATS)
    add("--encoding", help="such as utf-8, cp1252 or gbk")
    add("--text-column", metavar="NAME", help="the column of texts or words; a number from 1 if there is no header")
    add("--label-column", metavar="NAME", help="the column of tags or spans")
    add("--label-names", type=split_names, metavar="O,B-X,...", help="the tags that the integers 0, 1, ... stand for")
    add("--outside-tag", metavar="TAG", help="the tag of words outside entities")
    add("--keep-types", type=split_names, action="extend", metavar="A,B", help="keep only these types")
    add("--drop-types", type=split_names, action="extend", default=[], metavar="A,B", help="drop these types")
    add("--rename", type=_pair, action="append", default=[], metavar="OLD=NEW", help="rename a type; may be repeated")
    add(
        "--labelled-for",
        type=_pair,
        action="append",
        default=[],
        metavar="FILE=A,B",
        help="FILE was labelled for only these types, so it does not teach that others are absent",
    )
    add(
        "--nested",
        choices=NESTED_RULES,
        default="outermost",
        help="of nested spans, take one level or keep all (default: outermost)",
    )
    add("--span-end", choices=SPAN_ENDS, help="whether a span's end is after its last character or word, or on it")
    if mid_word_rules:
        add(
            "--mid-word", choices=mid_word_rules, default="snap", help="for a span's edge inside a word (default: snap)"
        )
    else:
        parser.set_defaults(mid_word="keep")
    add("--skip-bad", action="store_true", help="leave out faulty records, and count them")


def read_labelled(files: Sequence[str], arguments: argparse.Namespace) -> list[Example]:
    names = {field.name for field in dataclasses.fields(ReadOptions)}
    return read_examples(
        *files,
        labelled_for={file: split_names(types) for file, types in arguments.labelled_for},
        rename_types=dict(arguments.rename),
        **{name: value for name, value in vars(arguments).items() if name in names},
    )


def add_text_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading (all detected by default)").add_argument
    add("--format", choices=FORMATS)
    add("--encoding", help="such as utf-8, cp1252 or gbk")
    add("--text-column", metavar="NAME", help="the field or column that holds the text")
    add("--unit", choices=TEXT_UNITS, help="one document of plain text (default: a line; in a folder, a file)")
    add("--skip-bad", action="store_true", help="leave out faulty records, and count them")


def text_options(arguments: argparse.Namespace) -> ReadOptions:
    return ReadOptions(format=arguments.format, text_column=arguments.text_column, encoding=arguments.encoding)


def _pair(value: str) -> tuple[str, str]:
    left, _, right = value.rpartition("=")
    if not left or not right.strip():
        raise argparse.ArgumentTypeError(f"{value!r} needs a name on each side of =")
    return left, right.strip()
