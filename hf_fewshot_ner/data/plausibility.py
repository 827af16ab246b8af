"""Refuse what a file of columns gave if it cannot be right, since then the columns were misunderstood."""

from collections.abc import Sequence

from ..models.text_example import Example, count_mentions
from .report import Report, quote, quote_all

_FEWEST_WORDS = 3
_MANY_TYPES = 100
_SEVERAL_TYPES = 5
_ADVICE = "Name the columns with --text-column and --label-column. If this is right, pass --format."


def refuse_nonsense(examples: Sequence[Example], report: Report) -> None:
    if cause := _nonsense_text(examples) or _nonsense_types(examples):
        raise report.refuse(f"read as {report.format}, {cause} {_ADVICE}")


def _nonsense_text(examples: Sequence[Example]) -> str | None:
    sentences = [example.word_strings for example in examples]
    words = [word for sentence in sentences for word in sentence]
    if len(words) >= _FEWEST_WORDS and all(map(str.isdecimal, words)):
        return f"its text is nothing but numbers, such as {quote(' '.join(words[:8]))}. Is the column of words missing?"
    long_enough = [sentence for sentence in sentences if len(sentence) >= _FEWEST_WORDS]
    repeated = [sentence for sentence in long_enough if len(set(sentence)) == 1 and len(sentence[0]) > 1]
    if 2 * len(repeated) > len(sentences):
        return f"its sentences repeat one word, such as {quote(' '.join(repeated[0]))}."
    return None


def _nonsense_types(examples: Sequence[Example]) -> str | None:
    mentions = count_mentions(examples)
    examples_of_types = quote_all(mentions, 5)
    if len(mentions) >= _MANY_TYPES and 3 * len(mentions) > mentions.total():
        return f"it has {len(mentions)} types for {mentions.total()} mentions, such as {examples_of_types}."
    words = {word.casefold() for example in examples for word in example.word_strings}
    own_words = [name for name in mentions if name.casefold() in words]
    are_mostly_words = len(own_words) >= _SEVERAL_TYPES and 2 * len(own_words) > len(mentions)
    if are_mostly_words and 3 * len(mentions) > mentions.total():
        return f"its types are its own words, such as {quote_all(own_words, 5)}."
    return None
