"""The recipes' configs that come with the package, by name."""

import difflib
from pathlib import Path

from ..data.report import InputError

_PACKAGE = Path(__file__).parent.parent
# A wheel has them inside the package, and a checkout beside it.
_FOLDER = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "recipes" / "configs"


def config_names() -> list[str]:
    return sorted(path.relative_to(_FOLDER).with_suffix("").as_posix() for path in _FOLDER.rglob("*.yaml"))


def find_config(name: str) -> Path:
    """A file of the user's goes first."""
    if Path(name).exists() and not Path(name).is_dir():
        return Path(name)
    if name.removesuffix(".yaml") in config_names():
        return _FOLDER / f"{name.removesuffix('.yaml')}.yaml"
    hint = "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(name, config_names(), 1))
    raise InputError(f"{name}: no such file, and no config that comes with the package has this name.{hint}")
