"""Convert between tag schemes and word spans. Imports no torch."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

OUTSIDE = "O"
# The prefixes for a one-word entity, and for the first, middle and last word of a longer one.
SCHEMES = {"IOB2": "BBII", "IOB1": "IIII", "BIOES": "SBIE", "BILOU": "UBIL", "IO": "IIII"}
_PREFIXES = frozenset("BIESLUM")


class Span(NamedTuple):
    """An entity as a range of words; `end` is exclusive."""

    start: int
    end: int
    type: str


class ScoredSpan(NamedTuple):
    """An entity that the CRF found, as a range of words, with the index of its type and its probability."""

    start: int
    end: int
    type_id: int
    score: float


def split_tag(tag: str) -> tuple[str, str]:
    """Return a tag's prefix in upper case and its type. A bare type name has an empty prefix."""
    if len(tag) > 2 and tag[1] == "-" and tag[0].upper() in _PREFIXES:
        return tag[0].upper(), tag[2:]
    return "", tag


def tags_to_spans(tags: Sequence[str], outside: str = OUTSIDE) -> list[Span]:
    """Read any of the schemes. As in conlleval, an `I` that continues nothing starts an entity."""
    spans: list[Span] = []
    open_type = None
    for index, tag in enumerate(tags):
        if tag == outside:
            open_type = None
            continue
        prefix, name = split_tag(tag)
        if name == open_type and prefix not in ("B", "S", "U"):
            spans[-1] = Span(spans[-1].start, index + 1, name)
        else:
            spans.append(Span(index, index + 1, name))
        open_type = None if prefix in ("E", "L", "S", "U") else name
    return spans


def spans_to_tags(spans: Iterable[Span], length: int, scheme: str = "IOB2") -> list[str]:
    if scheme not in SCHEMES:
        raise ValueError(f"Unknown tag scheme {scheme!r}. Choose from {', '.join(SCHEMES)}.")
    single, first, middle, last = list(SCHEMES[scheme])
    tags = [OUTSIDE] * length
    for start, end, name in sorted(spans):
        if end - start == 1:
            prefixes = [single]
        else:
            prefixes = [first, *middle * (end - start - 2), last]
        if start and tags[start - 1][2:] == name:
            if scheme == "IO":
                raise ValueError(f"IO tags cannot keep apart the two {name!r} entities that meet at word {start}.")
            if scheme == "IOB1":
                prefixes[0] = "B"
        tags[start:end] = [f"{prefix}-{name}" for prefix in prefixes]
    return tags


def tag_names(types: Sequence[str]) -> list[str]:
    """Name the CRF's tags in the order of their ids."""
    return [OUTSIDE, *(f"{prefix}-{name}" for name in types for prefix in "BI")]
