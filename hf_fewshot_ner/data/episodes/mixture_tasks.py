"""Draw the tasks that a starter is trained on: any types, under any names, from any of its corpora."""

import itertools
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...models.text_example import Example, entity_types
from ..report import InputError
from .mixture import MixedCorpus, TypeNames
from .raw_text import as_raw_text

# The CRF's time grows with a task's longest sentence.
_LONGEST_SENTENCE = 56
_FEWEST_SENTENCES_OF_A_TYPE = 8
_MOST_DRAWS = 60
# Rare types are drawn far more often than they occur, and frequent ones still more often than rare ones.
_FREQUENCY_POWER = 0.35
# Each task takes one of these as the chance that a type which merely occurs in its sentences joins it.
_JOINING_CHANCES = (1.0, 0.9, 0.7, 0.3)
_PARENT_CHANCE = 0.4
_USUAL_NAME_CHANCE = 0.3
_NAME_STYLES = {"plain": 0.62, "described": 0.18, "description alone": 0.05, "label": 0.08, "run together": 0.07}


@dataclass(frozen=True)
class MixedTask:
    """Two halves, each of which is the other's support set.

    Attributes:
        types: As the sentences' entities have them.
        shown: For each type, the name and the description that the model is given. Either may be empty.
    """

    halves: list[list[Example]]
    types: list[str]
    shown: list[tuple[str, str]]
    is_english: bool


class MixtureSampler:
    """Gives task i as a pure function of i, the seed and the data, so any process can start anywhere.

    Args:
        max_ways: The most types that a task is drawn for. Others that occur in its sentences may join them.
        half_words: Each half has at least this many words.
    """

    def __init__(self, corpora: Sequence[MixedCorpus], *, max_ways: int, half_words: int, seed: int) -> None:
        self.corpora = corpora
        self.max_ways = max_ways
        self.half_words = half_words
        self.seed = seed
        self._indexes = [_Index(corpus) for corpus in corpora]

    def __getitem__(self, number: int) -> MixedTask:
        rng = random.Random(f"{self.seed} {number}")
        (index,) = rng.choices(self._indexes, [corpus.weight for corpus in self.corpora])
        drawn = index.draw_types(rng.randint(min(2, self.max_ways), self.max_ways), rng)
        first = index.draw_sentences(drawn, self.half_words, rng, avoiding=[])
        second = index.draw_sentences(drawn, self.half_words, rng, avoiding=first)
        names = index.corpus.types
        types = _with_joining_types(drawn, entity_types(first + second), names, rng)
        halves = [[_relabelled(sentence, types, names) for sentence in half] for half in (first, second)]
        (style,) = rng.choices(list(_NAME_STYLES), list(_NAME_STYLES.values()))
        shown = [_shown(names[name], style, rng) for name in types]
        return MixedTask(as_raw_text(halves, rng), types, shown, index.corpus.language == "en")


class _Index:
    """A corpus's usable sentences, by the types that they hold."""

    def __init__(self, corpus: MixedCorpus) -> None:
        self.corpus = corpus
        self.sentences = [sentence for sentence in corpus.sentences if 1 < len(sentence.words) <= _LONGEST_SENTENCE]
        by_type = defaultdict(list)
        for sentence in self.sentences:
            for name in entity_types([sentence]):
                by_type[name].append(sentence)
        self.by_type = {name: own for name, own in by_type.items() if len(own) >= _FEWEST_SENTENCES_OF_A_TYPE}
        if not self.by_type:
            raise InputError(
                f"The corpus {corpus.name} has no type in {_FEWEST_SENTENCES_OF_A_TYPE} sentences or more."
            )

    def draw_types(self, count: int, rng: random.Random) -> list[str]:
        weights = {name: len(own) ** _FREQUENCY_POWER for name, own in self.by_type.items()}
        drawn: list[str] = []
        while weights and len(drawn) < count:
            drawn += rng.choices(list(weights), list(weights.values()))
            del weights[drawn[-1]]
        return drawn

    def draw_sentences(
        self, types: Sequence[str], words: int, rng: random.Random, avoiding: Sequence[Example]
    ) -> list[Example]:
        """Take one sentence at random, since many in users' text have no entity, and then one of each type in turn."""
        sources = itertools.chain([self.sentences], itertools.cycle(self.by_type[name] for name in types))
        seen = {sentence.text for sentence in avoiding}
        drawn: list[Example] = []
        for source in itertools.islice(sources, _MOST_DRAWS):
            sentence = rng.choice(source)
            if sentence.text not in seen:
                seen.add(sentence.text)
                drawn.append(sentence)
                words -= len(sentence.words)
            if words <= 0:
                break
        return drawn or [rng.choice(self.sentences)]


def _with_joining_types(
    drawn: list[str], occurring: list[str], names: dict[str, TypeNames], rng: random.Random
) -> list[str]:
    """Users label some kinds of entity and leave others as plain words, or lump them together."""
    chance = rng.choice(_JOINING_CHANCES)
    types = drawn + [name for name in occurring if name not in drawn and rng.random() < chance]
    parents = {parent for name in occurring if name not in types for parent in names[name].parents}
    return types + [parent for parent in sorted(parents) if parent not in types and rng.random() < _PARENT_CHANCE]


def _relabelled(sentence: Example, types: Sequence[str], names: dict[str, TypeNames]) -> Example:
    """Give each entity its own type or else its nearest parent, if the task has one of them."""
    entities = []
    for entity in sentence.entities:
        candidates = [name for name in (entity.type, *names[entity.type].parents) if name in types]
        if candidates:
            entities.append(entity._replace(type=candidates[0]))
    return replace(sentence, entities=tuple(entities))


def _shown(names: TypeNames, style: str, rng: random.Random) -> tuple[str, str]:
    name = names.names[0] if rng.random() < _USUAL_NAME_CHANCE else rng.choice(names.names)
    if style == "described":
        return name, names.description
    if style == "description alone" and names.description:
        return "", names.description
    if style == "label" and len(names.labels) == 1:
        return names.labels[0], ""
    if style == "run together":
        return name.replace(" ", ""), ""
    return name, ""
