"""Declare a recipe's settings as dataclass fields."""

from dataclasses import field
from typing import Any  # noqa: TID251


# `HfArgumentParser` needs a `Field` where the annotation has the value's type.
def option(default: object, description: str, choices: tuple[str, ...] | None = None) -> Any:  # noqa: ANN401
    """Return a field that `HfArgumentParser` turns into a documented flag."""
    metadata: dict[str, object] = {"help": description}
    if choices:
        metadata["choices"] = choices
    if isinstance(default, list):
        return field(default_factory=lambda: list(default), metadata=metadata)
    return field(default=default, metadata=metadata)


def switch(description: str) -> Any:  # noqa: ANN401
    """Return a field that is None unless it is given. Its flag may stand alone, for true."""
    return field(default=None, metadata={"help": description, "nargs": "?", "const": True})


def require_positive(settings: object, *names: str) -> None:
    for name in names:
        value = getattr(settings, name)
        if value is not None and not value > 0:
            raise ValueError(f"{name} must be above 0, not {value}.")
