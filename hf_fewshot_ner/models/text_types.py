"""Entity types as users give them, and the words that an encoder reads for each. Imports no torch."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, cast

from .text_example import MAX_TYPES
from .text_terms import compile_pattern, term_key

MAX_DESCRIPTION_CHARACTERS = 500


class TypeDefinition(NamedTuple):
    """What a user says of a type, beyond its name.

    Attributes:
        terms: Distinct, and each as `term_key` gives it.
        only: Nothing but the terms and the pattern gets this type.
    """

    description: str = ""
    terms: tuple[str, ...] = ()
    pattern: str = ""
    only: bool = False

    @property
    def has_rule(self) -> bool:
        return bool(self.terms or self.pattern)


# Names alone; or for each name nothing, a description, or a mapping with the fields of `TypeDefinition`.
Types = Iterable[str] | Mapping[str, str | Mapping[str, object] | TypeDefinition | None]


def type_definitions(types: Types | None) -> dict[str, TypeDefinition]:
    if isinstance(types, str):
        raise TypeError(f"types takes a list of names or a mapping, not the one string {types!r}.")
    if isinstance(types, Mapping):
        entries = list(types.items())
    else:
        entries = [(name, None) for name in types or ()]
    if len(entries) > MAX_TYPES:
        raise ValueError(f"There are {len(entries)} types, and the limit is {MAX_TYPES}.")
    definitions = {}
    for name, entry in entries:
        if not isinstance(name, str) or not name.strip():
            raise ValueError(f"A type needs a name, and {name!r} is none.")
        definitions[name.strip()] = _definition(name, entry)
    return definitions


def _definition(name: str, entry: object) -> TypeDefinition:
    if hasattr(entry, "has_rule"):  # remote code has its own copy of the class
        return cast(TypeDefinition, entry)
    if not isinstance(entry, Mapping):
        return TypeDefinition(_description(name, entry))
    if unknown := [field for field in entry if field not in TypeDefinition._fields]:
        known = ", ".join(TypeDefinition._fields)
        raise ValueError(f"The type {name!r} has the unknown field {unknown[0]!r}. It may have: {known}.")
    only = entry.get("only", False)
    if not isinstance(only, bool):
        raise ValueError(f"`only` of the type {name!r} should be true or false, not {only!r}.")
    definition = TypeDefinition(
        _description(name, entry.get("description")),
        _terms(name, entry["terms"]) if "terms" in entry else (),
        _pattern(name, entry["pattern"]) if "pattern" in entry else "",
        only,
    )
    if only and not definition.has_rule:
        raise ValueError(f"The type {name!r} has `only`, but no terms and no pattern, so nothing could get it.")
    return definition


def _description(name: str, entry: object) -> str:
    if entry is None:
        return ""
    if not isinstance(entry, str):
        raise ValueError(f"The description of the type {name!r} should be text, not {type(entry).__name__}.")
    if len(entry) > MAX_DESCRIPTION_CHARACTERS:
        raise ValueError(
            f"The description of the type {name!r} has {len(entry)} characters, "
            f"and the limit is {MAX_DESCRIPTION_CHARACTERS}. One line works best."
        )
    return entry.strip()


def _terms(name: str, entry: object) -> tuple[str, ...]:
    if isinstance(entry, str | os.PathLike):
        try:
            entry = Path(entry).read_text("utf-8-sig").splitlines()
        except (OSError, UnicodeError) as error:
            raise ValueError(f"The terms of the type {name!r} should be a list or a UTF-8 file: {error}") from None
    if not isinstance(entry, Iterable) or isinstance(entry, Mapping | bytes):
        raise ValueError(f"The terms of the type {name!r} should be a list or a file, not {type(entry).__name__}.")
    terms = set()
    for number, term in enumerate(entry, start=1):
        if not isinstance(term, str):
            raise ValueError(f"Term {number} of the type {name!r} should be text, not {term!r}.")
        terms.add(term_key(term))
    terms.discard("")
    if not terms:
        raise ValueError(f"The list of terms of the type {name!r} is empty.")
    return tuple(sorted(terms))


def _pattern(name: str, entry: object) -> str:
    if not isinstance(entry, str) or not entry:
        raise ValueError(f"The pattern of the type {name!r} should be a regular expression in quotes, not {entry!r}.")
    try:
        compile_pattern(entry)
    except ValueError as error:
        raise ValueError(f"The pattern of the type {name!r} {error}") from None
    return entry


def name_words(name: str) -> list[str]:
    """Return " cell", " line" for CellLine or CELL_LINE, and nothing for a code such as T1."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    words = re.findall(r"[^\W\d_]+", spaced)
    is_code = all(len(word) < 3 and word.isascii() for word in words)
    if is_code:
        return []
    return [" " + word.lower() for word in words]
