"""The heads, by the names that `config.head` holds."""

from .head_base import Head
from .head_linear import LinearHead
from .head_named import NamedHead
from .head_per_type import PerTypeHead
from .head_slots import ConcatHead, FilmHead

HEADS: dict[str, type[Head]] = {
    "per_type": PerTypeHead,
    "named": NamedHead,
    "film": FilmHead,
    "concat": ConcatHead,
    "linear": LinearHead,
}
ADAPTIVE_HEADS = tuple(name for name, head in HEADS.items() if head.can_adapt)


def head_class(name: str) -> type[Head]:
    if name not in HEADS:
        raise ValueError(f"Unknown head {name!r}. Choose from {', '.join(HEADS)}.")
    return HEADS[name]
