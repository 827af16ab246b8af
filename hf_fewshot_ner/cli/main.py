"""Named entity recognition from a few labels."""

import argparse
import gc
import importlib
import io
import sys
from collections.abc import Sequence
from types import ModuleType

from .. import __version__
from .messages import user_messages
from .shipped_configs import config_names, find_config

# Each imports torch only once its input has been read, so that help and bad input are answered at once.
_COMMANDS = ("adapt", "label", "fit", "tag", "evaluate", "suggest", "convert", "distill", "export", "serve")
# These read their own flags, as transformers' scripts do.
_RECIPES = {
    "meta-train": "Meta-train a few-shot tagger (FEWNER), a baseline or a starter.",
    "rdaner": "Adapt a language model to a domain, and bootstrap a tagger (RDANER).",
}
# By default the garbage collector takes a fifth of the time that importing torch and transformers does.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main(argv: Sequence[str] | None = None) -> None:
    argv = sys.argv[1:] if argv is None else argv
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Files are UTF-8 whatever the locale. A terminal gets escapes for what it cannot show.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    with user_messages():
        if argv and argv[0] in _RECIPES:
            _module(argv[0]).main(argv[1:])
        else:
            arguments = _parser(argv[:1] if argv and argv[0] in _COMMANDS else _COMMANDS).parse_args(argv)
            arguments.run(arguments)
        sys.stdout.flush()


def _module(command: str) -> ModuleType:
    return importlib.import_module(f".{command.replace('-', '_')}", __package__)


def _parser(names: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="hf-fewshot-ner", description=__doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in names:
        command = _module(name)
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
