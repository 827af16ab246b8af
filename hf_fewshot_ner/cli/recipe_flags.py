"""Read a recipe's settings from a YAML file and flags."""

import argparse
import dataclasses
import difflib
import itertools
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from transformers import HfArgumentParser

from ..data.report import InputError
from ..data.yaml_files import read_yaml
from ..models.forwarded import Forwarded
from .shipped_configs import find_config

# Paths that a config gives from its own folder.
_BESIDE_THE_CONFIG = ("mixture_file",)


def parse_arguments(
    groups: Sequence[Forwarded],
    argv: Sequence[str],
    description: str | None = None,
    defaults: Mapping[str, object] | None = None,
) -> tuple[Forwarded, ...]:
    """Return one dataclass for each group. YAML files come first. Each overrides the last, and flags override all."""
    usage = "%(prog)s [CONFIG ...] [--flag VALUE ...]"
    parser = HfArgumentParser(groups, description=description, usage=usage, allow_abbrev=False, exit_on_error=False)
    parser.set_defaults(**defaults or {})
    files = list(itertools.takewhile(lambda word: not word.startswith("-"), argv))
    flags = [*(flag for file in files for flag in _file_flags(find_config(file), groups)), *argv[len(files) :]]
    try:
        *parsed, unknown = parser.parse_args_into_dataclasses(
            flags, return_remaining_strings=True, look_for_args_file=False
        )
    except argparse.ArgumentError as error:
        raise InputError(f"{error}. --help lists the flags.") from None
    if unknown:
        raise InputError(f"Unknown arguments: {' '.join(unknown)}. Config files go first, and --help lists the flags.")
    return tuple(parsed)


def _file_flags(path: Path, groups: Sequence[Forwarded]) -> list[str]:
    settings = read_yaml(path) or {}
    if not isinstance(settings, dict):
        raise InputError(f"{path}: a config holds lines of the form `name: value`.")
    for name in _BESIDE_THE_CONFIG:
        if isinstance(files := settings.get(name), list | str):
            settings[name] = [path.parent / file for file in ([files] if isinstance(files, str) else files)]
    return as_flags(settings, groups, str(path))


def as_flags(settings: Mapping[str, object], groups: Sequence[Forwarded], place: str) -> list[str]:
    """As flags, the values get the same checks and conversions; YAML alone reads 8e-4 as a string."""
    names = [field.name for group in groups for field in dataclasses.fields(group)]
    flags = []
    for name, value in settings.items():
        if name not in names:
            hint = "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(str(name), names, 1))
            raise InputError(f"{place}: unknown setting {name!r}.{hint}")
        if value is False and name == "mixed_precision":  # YAML reads a bare `no` as false
            value = "no"
        if isinstance(value, list | tuple) and value:
            flags += [f"--{name}", *map(str, value)]
        elif isinstance(value, bool):
            flags.append(f"--{name}={json.dumps(value)}")
        elif value not in (None, [], ()):
            flags.append(f"--{name}={value}")
    return flags
