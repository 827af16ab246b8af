"""Named entity recognition from a few labels."""

import argparse
import io
import sys
from collections.abc import Sequence

from .. import __version__
from . import adapt, convert, evaluate, export, fit, suggest, tag
from .messages import user_messages

# Each imports torch only once its input has been read, so that help and bad input are answered at once.
_COMMANDS = {
    "adapt": adapt,
    "fit": fit,
    "tag": tag,
    "evaluate": evaluate,
    "suggest": suggest,
    "convert": convert,
    "export": export,
}


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="hf-fewshot-ner", description=__doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in _COMMANDS.items():
        command.add_arguments(
            commands.add_parser(name, help=command.__doc__, description=command.__doc__, allow_abbrev=False)
        )
    arguments = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Files are UTF-8 whatever the locale. A terminal gets escapes for what it cannot show.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    with user_messages():
        _COMMANDS[arguments.command].run(arguments)
        sys.stdout.flush()
