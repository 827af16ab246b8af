"""Read the types that a user names on the command line or in a YAML file."""

import csv
from pathlib import Path

from ..models.text_types import TypeDefinition, type_definitions
from .report import InputError, Report
from .textfile import read_text
from .yaml_files import read_yaml

_SUFFIXES = (".yaml", ".yml", ".json")
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl")


def split_names(value: str) -> list[str]:
    """Split at commas. A name that holds one goes in double quotes."""
    return [name.strip() for name in next(csv.reader([value.replace("\n", ",")], skipinitialspace=True), [])]


def read_types(value: str) -> dict[str, TypeDefinition]:
    """Return each type's definition, from "Drug,Disease" or from the path of a file."""
    path = Path(value)
    if path.suffix.lower() not in _SUFFIXES:
        if path.suffix and path.is_file():
            raise InputError(f"{path}: a file of types must be YAML, and end in .yaml.")
        return _checked([name for name in split_names(value) if name], "--types")
    if not path.exists():
        raise InputError(f"{path}: no such file.")
    content = read_yaml(path, lists_hold_text=True)
    if not isinstance(content, dict | list):
        raise InputError(f"{path}: expected a line for each type, such as `Drug:` or `Drug: a medicine`.")
    for name, entry in content.items() if isinstance(content, dict) else ():
        if isinstance(entry, dict) and isinstance(entry.get("terms"), str):
            entry["terms"] = _read_terms(path.parent / entry["terms"], f"{path}: the terms of the type {name!r}")
    return _checked(content, str(path))


def _read_terms(path: Path, place: str) -> list[str]:
    if not path.is_file():
        raise InputError(f"{place} should be a list, or a file with one on each line. There is no file {path}.")
    if path.suffix.lower() in _TABLE_SUFFIXES:
        raise InputError(f"{place} should be one on each line of a .txt file, and {path} may hold columns or quotes.")
    return read_text(path, None, Report(str(path))).splitlines()


def _checked(types: dict | list, place: str) -> dict[str, TypeDefinition]:
    if not types:
        raise InputError(f"{place}: it names no type.")
    try:
        return type_definitions(types)
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None
