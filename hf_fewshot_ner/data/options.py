"""The choices that override what a reader would detect."""

import codecs
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .report import InputError

FLAT_RULES = ("outermost", "innermost")
NESTED_RULES = (*FLAT_RULES, "keep")
MID_WORD_RULES = ("snap", "split", "keep")
SPAN_ENDS = ("exclusive", "inclusive")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The keyword arguments of `read_examples`.

    Attributes:
        format: The name of a format, such as "conll", "jsonl", "csv" or "inline".
        encoding: A Python codec's name.
        text_column: The name of the text or word column; in a file with no header, its number from 1.
        label_column: The same for the labels.
        label_names: The tag that each integer stands for.
        outside_tag: The tag of words outside any entity.
        keep_types: Keep only these types. Like `drop_types`, it uses the names from before renaming.
        drop_types: Drop these types; their words become `O`.
        rename_types: Old name to new name. Several may share a new name.
        nested: Of nested spans, take the `outermost` or the `innermost`, or `keep` all.
        mid_word: For an edge inside a word: move it outwards, split the word there, or keep it as it is.
        span_end: Whether a span's end is `exclusive`, or `inclusive` of its last character or word.
        skip_bad: Leave out and count faulty records, instead of raising.
    """

    format: str | None = None
    encoding: str | None = None
    text_column: str | None = None
    label_column: str | None = None
    label_names: Sequence[str] | None = None
    outside_tag: str | None = None
    keep_types: Sequence[str] | None = None
    drop_types: Sequence[str] = ()
    rename_types: Mapping[str, str] = field(default_factory=dict)
    nested: str = "outermost"
    mid_word: str = "snap"
    span_end: str | None = None
    skip_bad: bool = False

    def __post_init__(self) -> None:
        allowed = {
            "nested": NESTED_RULES,
            "mid_word": MID_WORD_RULES,
            "span_end": (None, *SPAN_ENDS),
        }
        for name, choices in allowed.items():
            if getattr(self, name) not in choices:
                raise InputError(
                    f"Unknown {name} {getattr(self, name)!r}. Choose from {', '.join(filter(None, choices))}."
                )
        for name in ("label_names", "keep_types", "drop_types"):
            if isinstance(getattr(self, name), str):
                raise InputError(f"{name} takes a list of names, not one string.")
        check_encoding(self.encoding)


def check_encoding(encoding: str | None) -> None:
    try:
        codecs.lookup(encoding or "utf-8")
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}. Try utf-8, utf-16, cp1252 or gbk.") from None
