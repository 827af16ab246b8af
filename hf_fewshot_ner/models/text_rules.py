"""A tagger's terms and patterns: what they match, and how far the labels bear them out. Imports no torch."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, NotRequired, TypedDict

from .text_example import Example
from .text_sentences import sentence_digest
from .text_terms import find_pattern, term_list
from .text_types import TypeDefinition
from .text_words import Offsets

# A rule starts out as if it had been right this many times.
_PRIOR_MATCHES = 4
_FEWEST_MISTAKES_TO_DISTRUST = 2


class Record(TypedDict):
    """How a rule did on the labels. A match inside a longer labelled entity is not counted."""

    matches: int
    right: int
    is_trusted: bool


class SavedRule(TypedDict):
    """One type's rules, as config.json holds them.

    Attributes:
        terms: One on each line. A list of 100,000 strings would be slow to copy with the config.
        records: For "terms" and for "pattern".
        exceptions: The digests of strings that match, and that the labels show to be no mentions.
    """

    terms: NotRequired[str]
    pattern: NotRequired[str]
    only: bool
    records: dict[str, Record]
    exceptions: list[str]


Rules = Mapping[str, SavedRule]


class Match(NamedTuple):
    """Characters that a rule matches.

    Attributes:
        rule: "terms" or "pattern".
        score: The rule's estimated precision.
        is_sure: Whether it is tagged in any case. If not, the model decides.
    """

    start: int
    end: int
    type: str
    rule: str
    score: float
    is_sure: bool


def find_matches(rules: Rules, text: str, words: Sequence[Offsets]) -> Iterator[Match]:
    for name, saved in rules.items():
        for rule, record in saved["records"].items():
            score = (record["right"] + _PRIOR_MATCHES) / (record["matches"] + _PRIOR_MATCHES)
            for (start, end), is_sure in _find(name, saved, rule, text, words):
                if not saved["exceptions"] or _digest(text[start:end]) not in saved["exceptions"]:
                    yield Match(start, end, name, rule, score, is_sure and record["is_trusted"])


def sure_matches(matches: Iterable[Match]) -> list[Match]:
    """Return the sure matches in order. Of two that overlap, the longer is kept."""
    kept: list[Match] = []
    for match in sorted(matches, key=lambda match: (match.start - match.end, -match.score, match.start)):
        index = bisect_left(kept, match.end, key=lambda other: other.start)
        if match.is_sure and (not index or kept[index - 1].end <= match.start):
            kept.insert(index, match)
    return kept


def judged_rules(definitions: Mapping[str, TypeDefinition], examples: Sequence[Example]) -> dict[str, SavedRule]:
    """Return the rules of the types that have any, each with how it does on these examples."""
    rules = {}
    for name, definition in definitions.items():
        saved: SavedRule = {"only": definition.only, "records": {}, "exceptions": []}
        if definition.terms:
            saved["terms"] = "\n".join(definition.terms)
        if definition.pattern:
            saved["pattern"] = definition.pattern
        for rule in ("terms", "pattern"):
            if rule in saved:
                _judge(name, saved, rule, examples)
        if definition.has_rule:
            rules[name] = saved
    return rules


def saved_definitions(
    types: Iterable[str], descriptions: Mapping[str, str] | None, rules: Rules | None
) -> dict[str, TypeDefinition]:
    """Return what a tagger's types were given as."""
    definitions = {name: TypeDefinition((descriptions or {}).get(name, "")) for name in types}
    for name, saved in (rules or {}).items():
        terms = tuple(saved["terms"].split("\n")) if "terms" in saved else ()
        definitions[name] = definitions[name]._replace(
            terms=terms, pattern=saved.get("pattern", ""), only=saved["only"]
        )
    return definitions


def describe_rules(rules: Rules) -> Iterator[str]:
    for name, saved in rules.items():
        for rule, record in saved["records"].items():
            outcome = f"right in {record['right']} of {record['matches']} matches in the labels"
            if not record["matches"]:
                outcome = "no match in the labels to check it by"
            use = "Its matches are tagged" if record["is_trusted"] else "It is unreliable, so the model decides"
            if record["is_trusted"] and saved["exceptions"]:
                use += ", but for the strings that the labels contradict"
            yield f"The {'list of terms' if rule == 'terms' else rule} of {name}: {outcome}. {use}."


def _judge(name: str, saved: SavedRule, rule: str, examples: Sequence[Example]) -> None:
    right: Counter[str] = Counter()
    wrong: Counter[str] = Counter()
    for example in examples:
        if example.labelled_types is not None and name not in example.labelled_types:
            continue
        for (start, end), is_sure in _find(name, saved, rule, example.text, example.words):
            if is_sure and (start, end, name) in example.all_entities:
                right[_digest(example.text[start:end])] += 1
            elif is_sure and not _is_excused(example, start, end):
                wrong[_digest(example.text[start:end])] += 1
    mistaken = [digest for digest in wrong if wrong[digest] > right[digest]]
    borne_out = len(right.keys() - mistaken)
    # Distinct strings are counted, so that one frequent bad term does not discredit its list.
    is_trusted = len(mistaken) < _FEWEST_MISTAKES_TO_DISTRUST or len(mistaken) <= borne_out
    saved["records"][rule] = {
        "matches": right.total() + wrong.total(),
        "right": right.total(),
        "is_trusted": is_trusted,
    }
    saved["exceptions"] += sorted(mistaken)


def _is_excused(example: Example, start: int, end: int) -> bool:
    """Whether the match is unlabelled, or lies in a longer entity."""
    if any(left < end and start < right for left, right in example.unlabelled):
        return True
    index = bisect_right(example.entities, start, key=lambda entity: entity.start) - 1
    return index >= 0 and example.entities[index].end >= end and example.entities[index][:2] != (start, end)


def _find(
    name: str, saved: SavedRule, rule: str, text: str, words: Sequence[Offsets]
) -> Iterable[tuple[Offsets, bool]]:
    if rule == "terms":
        return term_list(saved["terms"]).find(text, words)
    try:
        return [(span, True) for span in find_pattern(saved["pattern"], text)]
    except TimeoutError:
        raise TimeoutError(
            f"The pattern of the type {name!r} timed out on the text that starts {text[:40]!r}. "
            "A repeat inside a repeat, as in (a+)+, can backtrack without end: simplify it."
        ) from None


def _digest(string: str) -> str:
    return sentence_digest(string.casefold())
