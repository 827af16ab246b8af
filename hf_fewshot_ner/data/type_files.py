"""Read the types that a user names on the command line or in a YAML file."""

import csv
from pathlib import Path

from ..models.text_types import type_descriptions
from .report import InputError
from .yaml_files import read_yaml

_SUFFIXES = (".yaml", ".yml", ".json")


def split_names(value: str) -> list[str]:
    """Split at commas. A name that holds one goes in double quotes."""
    return [name.strip() for name in next(csv.reader([value.replace("\n", ",")], skipinitialspace=True), [])]


def read_types(value: str) -> dict[str, str]:
    """Return each type's description, from "Drug,Disease" or from the path of a file."""
    path = Path(value)
    if path.suffix.lower() not in _SUFFIXES:
        if path.suffix and path.is_file():
            raise InputError(f"{path}: a file of types must be YAML, and end in .yaml.")
        return _checked([name for name in split_names(value) if name], "--types")
    if not path.exists():
        raise InputError(f"{path}: no such file.")
    content = read_yaml(path)
    if not isinstance(content, dict | list):
        raise InputError(f"{path}: expected a line for each type, such as `Drug:` or `Drug: a medicine`.")
    return _checked(content, str(path))


def _checked(types: dict | list, place: str) -> dict[str, str]:
    if not types:
        raise InputError(f"{place}: it names no type.")
    try:
        return type_descriptions(types)
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None
