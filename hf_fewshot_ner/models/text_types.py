"""Entity types as users give them, and the words that an encoder reads for each. Imports no torch."""

import re
from collections.abc import Iterable, Mapping

from .text_example import MAX_TYPES

# Names alone, or for each name nothing, a description, or {"description": ...}.
Types = Iterable[str] | Mapping[str, str | Mapping[str, str | None] | None]

MAX_DESCRIPTION_CHARACTERS = 500
_FIELDS = ("description",)


def type_descriptions(types: Types | None) -> dict[str, str]:
    """Return each type's description, which is empty if it has none."""
    if isinstance(types, str):
        raise TypeError(f"types takes a list of names or a mapping, not the one string {types!r}.")
    if isinstance(types, Mapping):
        entries = list(types.items())
    else:
        entries = [(name, None) for name in types or ()]
    if len(entries) > MAX_TYPES:
        raise ValueError(f"There are {len(entries)} types, and the limit is {MAX_TYPES}.")
    descriptions = {}
    for name, entry in entries:
        if not isinstance(name, str) or not name.strip():
            raise ValueError(f"A type needs a name, and {name!r} is none.")
        descriptions[name.strip()] = _description(name, entry)
    return descriptions


def _description(name: str, entry: object) -> str:
    if isinstance(entry, Mapping):
        if unknown := [field for field in entry if field not in _FIELDS]:
            raise ValueError(f"The type {name!r} has the unknown field {unknown[0]!r}. It may have a description.")
        entry = entry.get("description")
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


def name_words(name: str) -> list[str]:
    """Return " cell", " line" for CellLine or CELL_LINE, and nothing for a code such as T1."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    words = re.findall(r"[^\W\d_]+", spaced)
    is_code = all(len(word) < 3 and word.isascii() for word in words)
    if is_code:
        return []
    return [" " + word.lower() for word in words]
