"""The numbering of the CRF's tags. Each function takes an int, an array or a tensor. Imports no torch.

Tag 0 is `O`. Type c, counted from 0, has `B` at 2c + 1 and `I` at 2c + 2. A tag's class is 0 for `O` and c + 1 for
type c. Its kind is 0 for `O`, 1 for `B` and 2 for `I`.
"""

from typing import Protocol, Self, TypeVar

OUTSIDE_ID = 0
UNKNOWN_LABEL = -100
NUM_KINDS = 3
BEGIN_TAGS = slice(1, None, 2)
INSIDE_TAGS = slice(2, None, 2)


class _Integers(Protocol):
    def __add__(self, other: int | Self, /) -> Self: ...
    def __mul__(self, other: int, /) -> Self: ...
    def __mod__(self, other: int, /) -> Self: ...
    def __floordiv__(self, other: int, /) -> Self: ...


Ids = TypeVar("Ids", bound=_Integers)


def count_tags(num_types: int) -> int:
    return 2 * num_types + 1


def begin_tag(type_id: Ids) -> Ids:
    return type_id * 2 + 1


def inside_tag(tag: Ids) -> Ids:
    """Return the tag that goes on from this one: `I` of its type, or `O` after `O`."""
    return tag + tag % 2


def class_of(tag: Ids) -> Ids:
    """An unknown label gets a negative class."""
    return (tag + 1) // 2


def type_of(tag: Ids) -> Ids:
    return class_of(tag) + -1


def begins(tag: Ids) -> Ids:
    """Return 1 for a `B` tag, and 0 for any other tag and for an unknown label."""
    return tag % 2
