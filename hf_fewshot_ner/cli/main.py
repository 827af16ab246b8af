"""Named entity recognition from a few labels."""

import argparse
import importlib
import io
import sys
from collections.abc import Sequence

from .. import __version__
from . import adapt, convert, distill, evaluate, export, fit, label, serve, suggest, tag
from .messages import user_messages
from .shipped_configs import config_names, find_config

# Each imports torch only once its input has been read, so that help and bad input are answered at once.
_COMMANDS = {
    "adapt": adapt,
    "label": label,
    "fit": fit,
    "tag": tag,
    "evaluate": evaluate,
    "suggest": suggest,
    "convert": convert,
    "distill": distill,
    "export": export,
    "serve": serve,
}
# These read their own flags, as transformers' scripts do.
_RECIPES = {
    "meta-train": "Meta-train a few-shot tagger (FEWNER), a baseline or a starter.",
    "rdaner": "Adapt a language model to a domain, and bootstrap a tagger (RDANER).",
}


def main(argv: Sequence[str] | None = None) -> None:
    argv = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Files are UTF-8 whatever the locale. A terminal gets escapes for what it cannot show.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    with user_messages():
        if argv and argv[0] in _RECIPES:
            importlib.import_module(f".{argv[0].replace('-', '_')}", __package__).main(argv[1:])
        else:
            arguments = _parser().parse_args(argv)
            arguments.run(arguments)
        sys.stdout.flush()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="hf-fewshot-ner", description=__doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in _COMMANDS.items():
        own = commands.add_parser(name, help=command.__doc__, description=command.__doc__, allow_abbrev=False)
        own.set_defaults(run=command.run)
        command.add_arguments(own)
    for name, description in _RECIPES.items():
        commands.add_parser(name, help=description)
    configs = commands.add_parser("configs", help="List the configs that those two take by name, or print one.")
    configs.add_argument("name", nargs="?", metavar="NAME")
    configs.set_defaults(run=_print_configs)
    return parser


def _print_configs(arguments: argparse.Namespace) -> None:
    print(find_config(arguments.name).read_text("utf-8").rstrip() if arguments.name else "\n".join(config_names()))
