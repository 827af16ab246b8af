"""What a reader found, corrected, skipped or refused."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable

logger = logging.getLogger(__name__)

_SHOWN_FAULTS = 8
_SHOWN_CASES = 3
_OUT_OF_MEMORY = ("out of memory", "allocate memory", "bad_alloc", "not enough memory")


class InputError(ValueError):
    """Input that cannot be read. The message names the place and the cause. It is a `ValueError`."""


class BadRecord(ValueError):
    """One record is faulty. Whoever catches this knows the place, and the rest of the file may be sound."""


class Report:
    """Collects everything to tell the user about one file."""

    def __init__(self, source: str, *, is_quiet: bool = False) -> None:
        self.source = source
        self.is_quiet = is_quiet
        self.format = ""
        self.faults: list[str] = []
        self._counts: Counter[str] = Counter()
        self._cases: defaultdict[str, list[str]] = defaultdict(list)

    def at(self, place: str) -> str:
        return f"{self.source}, {place}" if place else self.source

    def refuse(self, cause: str, place: str = "") -> InputError:
        """Return the error for a fault that spoils the whole file."""
        return InputError(f"{self.at(place)}: {cause}")

    def fault(self, place: str, cause: object) -> None:
        self.faults.append(f"{self.at(place)}: {cause}")

    def note(self, what: str, case: str = "") -> None:
        """Count one thing that was skipped or corrected."""
        self._counts[what] += 1
        cases = self._cases[what]
        if case and case not in cases and len(cases) <= _SHOWN_CASES:  # one more, to know that there are more
            cases.append(case)

    def absorb(self, other: "Report") -> None:
        """Add the notes on one of a folder's files, so that a thousand files give one summary."""
        for what, count in other._counts.items():
            self._counts[what] += count
            self._cases[what] = (self._cases[what] + [other.at(case) for case in other._cases[what]])[
                : _SHOWN_CASES + 1
            ]

    def warn(self, message: str) -> None:
        if not self.is_quiet:
            logger.warning("%s: %s", self.source, message)

    def log_notes(self) -> None:
        for what, count in self._counts.items():
            cases = self._cases[what]
            if len(cases) > _SHOWN_CASES:
                cases = [*cases[:_SHOWN_CASES], "..."]
            shown = f" ({'; '.join(cases)})" if cases else ""
            self.warn(f"{what}: {count}{shown}")


def is_out_of_memory(error: BaseException) -> bool:
    """PyTorch and onnxruntime report it as ordinary errors."""
    return isinstance(error, MemoryError) or any(sign in str(error) for sign in _OUT_OF_MEMORY)


def raise_faults(faults: list[str]) -> None:
    if faults:
        more = [f"... and {len(faults) - _SHOWN_FAULTS} more."] if len(faults) > _SHOWN_FAULTS else []
        advice = "Fix these, or leave the bad records out with --skip-bad (skip_bad=True in Python)."
        raise InputError("\n".join([*faults[:_SHOWN_FAULTS], *more, advice]))


def quote(value: object, limit: int = 40) -> str:
    """Show a user's value briefly, with control characters escaped. Containers may name people, so stay closed."""
    if isinstance(value, dict | list | tuple):
        return "an object" if isinstance(value, dict) else "a list"
    return repr(value[:limit] + "..." if isinstance(value, str) and len(value) > limit else value)


def quote_all(values: Iterable[object], most: int = 12) -> str:
    quoted = [quote(value, 60) for value in values]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if len(quoted) > most else "")
