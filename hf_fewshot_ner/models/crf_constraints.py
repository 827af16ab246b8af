"""Rule tags out, by changing a chain's emissions [words, tags] in place. Imports no torch."""

from collections.abc import Iterable, Sequence

import numpy as np

from .crf_decoding import IMPOSSIBLE
from .text_layout import Border, CrossedBorders
from .text_tag_ids import INSIDE_TAGS, OUTSIDE_ID, begin_tag, inside_tag
from .text_words import Offsets


def end_at_borders(
    chain: np.ndarray,
    words: Sequence[Offsets],
    borders: Iterable[Border],
    types: Sequence[str],
    crossed: CrossedBorders,
) -> None:
    first_tags: dict[str, np.ndarray] = {}
    for border in borders:
        if (inside := border.word_range(words)) is None:
            continue
        if border.kind not in first_tags:
            is_stopped = [border.kind not in crossed.get(name, ()) for name in types]
            first_tags[border.kind] = begin_tag(np.flatnonzero(is_stopped))
        first, last = inside
        chain[first:last, first_tags[border.kind]] = IMPOSSIBLE
        chain[first : last + 1, inside_tag(first_tags[border.kind])] = IMPOSSIBLE


def confine_type(chain: np.ndarray, type_id: int, ranges: Iterable[Offsets]) -> None:
    """Allow the type in these ranges of words alone."""
    is_elsewhere = np.ones(len(chain), dtype=bool)
    for first, last in ranges:
        is_elsewhere[first:last] = False
    chain[is_elsewhere, begin_tag(type_id)] = IMPOSSIBLE
    chain[is_elsewhere, inside_tag(begin_tag(type_id))] = IMPOSSIBLE


def require_span(chain: np.ndarray, first: int, last: int, type_id: int) -> None:
    chain[first:last] = IMPOSSIBLE
    chain[first, begin_tag(type_id)] = 0
    chain[first + 1 : last, inside_tag(begin_tag(type_id))] = 0
    chain[last : last + 1, INSIDE_TAGS] = IMPOSSIBLE


def stay_within(chain: np.ndarray, ranges: Iterable[Offsets]) -> None:
    """Allow an entity only inside one of these ranges of words."""
    is_elsewhere = np.ones(len(chain), dtype=bool)
    for first, last in ranges:
        is_elsewhere[first:last] = False
        chain[first, INSIDE_TAGS] = IMPOSSIBLE
    chain[is_elsewhere, OUTSIDE_ID + 1 :] = IMPOSSIBLE
