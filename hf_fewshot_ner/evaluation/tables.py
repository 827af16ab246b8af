"""Tables as plain text."""

from collections.abc import Sequence

from tabulate import tabulate


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Line up the columns, and leave out those with nothing under their header."""
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    return tabulate(zip(*columns, strict=True), tablefmt="plain", disable_numparse=True)


def with_interval(score: float, interval: Sequence[float]) -> str:
    """Return such as "61.8 (59.2 to 64.6)"."""
    low, high = interval
    return f"{100 * score:.1f} ({100 * low:.1f} to {100 * high:.1f})"
