"""Draw N-way K-shot episodes from a list of sentences."""

import logging
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...models.text_example import Example, entity_types
from ...models.text_sentences import text_key
from ..report import InputError

logger = logging.getLogger(__name__)

SAMPLERS = ("greedy", "k_2k")
OTHER_ENTITY_RULES = ("exclude", "outside")

# A request that passes the first check with the small number of attempts will not fail later with the large one.
_CHECKED_EPISODES, _ATTEMPTS_IN_CHECK, _ATTEMPTS = 5, 200, 20_000
_CANDIDATES_PER_MENTION = 10


@dataclass(frozen=True)
class Episode:
    """A task. The position of a type in `types` is its slot, and the sentences carry no other type."""

    types: tuple[str, ...]
    shots: int
    support: tuple[Example, ...]
    query: tuple[Example, ...]


class EpisodeSampler:
    """Gives episode i as a pure function of i, the seed and the data, so any process can start anywhere.

    Args:
        examples: The sentences. Of those with the same text only the first is used.
        types: The types to draw from; by default all.
        shots: K. With several values, each episode draws one.
        query_shots: K for the query set; by default the support's.
        sampler: `greedy` is FEWNER's minimal set with at least K mentions of each type. `k_2k` is Few-NERD's, with
            K to 2K.
        other_entities: For an entity outside the episode's types, `exclude` avoids its sentence and `outside` tags
            it `O`.
        held_out_types: Types whose mentions are left unlabelled, so that training never teaches them as `O`.
        name: Sets this stream of episodes apart from others with the same seed, and appears in messages.
    """

    def __init__(
        self,
        examples: Sequence[Example],
        *,
        types: Sequence[str] | None = None,
        ways: int = 5,
        shots: Sequence[int] = (1,),
        query_shots: int | None = None,
        sampler: str = "greedy",
        other_entities: str = "exclude",
        held_out_types: Sequence[str] = (),
        seed: int = 0,
        name: str = "train",
    ) -> None:
        if sampler not in SAMPLERS or other_entities not in OTHER_ENTITY_RULES:
            raise InputError(
                f"Got {sampler!r} and {other_entities!r}. The sampler is one of {SAMPLERS}, "
                f"and other entities one of {OTHER_ENTITY_RULES}."
            )
        if not shots or min(ways, *shots, 1 if query_shots is None else query_shots) < 1:
            raise InputError(f"Ways and shots must be at least 1, not {ways} and {list(shots)}.")
        self.ways, self.shots, self.query_shots, self.name = ways, tuple(shots), query_shots, name
        self.sampler, self.other_entities = sampler, other_entities
        self._held_out = frozenset(held_out_types)
        self._seed = [seed % 2**32, zlib.crc32(name.encode())]

        distinct: dict[str, Example] = {}
        for example in examples:
            distinct.setdefault(text_key(example.text), example)
        self.examples = [example for example in distinct.values() if example.entities]
        self.types = sorted(set(types)) if types is not None else entity_types(self.examples)
        self._totals = np.array([len(example.entities) for example in self.examples])
        self._counts = np.zeros((len(self.types), len(self.examples)), dtype=np.int32)  # [types, sentences]
        rows = {name: row for row, name in enumerate(self.types)}
        for column, example in enumerate(self.examples):
            for entity in example.entities:
                if entity.type in rows:
                    self._counts[rows[entity.type], column] += 1
        self._drop_scarce_types()
        for index in range(_CHECKED_EPISODES):
            self._draw(index, _ATTEMPTS_IN_CHECK, max(self.shots))

    def __getitem__(self, index: int) -> Episode:
        return self._draw(index, _ATTEMPTS)

    def _request(self, shots: int) -> str:
        return f"{self.ways}-way {shots}-shot {self.name} episodes with `{self.other_entities}`"

    def _drop_scarce_types(self) -> None:
        shots = max(self.shots)
        needed = shots + (self.query_shots or shots)
        usable = self._counts
        if self.other_entities == "exclude":
            usable = usable * ((usable.sum(0) == self._totals) & ((usable > 0).sum(0) <= self.ways))
        mentions = usable.sum(1)
        is_enough = (mentions >= needed) & ((usable > 0).sum(1) >= 2)
        scarce = ", ".join(
            f"{name} ({count})"
            for name, count, enough in zip(self.types, mentions, is_enough, strict=True)
            if not enough
        )
        need = f"{needed} usable mentions of a type, in at least two sentences"
        if is_enough.sum() < self.ways:
            found = f"These fall short: {scarce}." if scarce else f"The types are: {', '.join(self.types) or 'none'}."
            raise InputError(
                f"{self._request(shots)} need {need}. Only {is_enough.sum()} types have that. {found} {self._advice()}"
            )
        if scarce:
            logger.warning("%s need %s. Left out: %s.", self._request(shots), need, scarce)
        self.types = [name for name, enough in zip(self.types, is_enough, strict=True) if enough]
        self._counts = self._counts[is_enough]

    def _advice(self) -> str:
        return "Ask for fewer ways or shots" + (", or use `outside`." if self.other_entities == "exclude" else ".")

    def _draw(self, index: int, attempts: int, shots: int | None = None) -> Episode:
        # Unlike numpy's Generator, RandomState gives the same numbers in every release.
        random = np.random.RandomState([*self._seed, index])
        shots = shots or self.shots[random.randint(len(self.shots))]
        query_shots = self.query_shots or shots
        shortfalls: Counter[str] = Counter()
        for _ in range(attempts):
            rows = random.permutation(len(self.types))[: self.ways]
            candidates = self._candidates(rows, shots + query_shots, random)
            support, is_short = self._fill(candidates, shots)
            if not is_short.any():
                query, is_short = self._fill(
                    {key: counts for key, counts in candidates.items() if key not in support}, query_shots
                )
                if not is_short.any():
                    types = tuple(self.types[row] for row in rows)
                    return Episode(types, shots, self._relabelled(support, types), self._relabelled(query, types))
            shortfalls.update(self.types[row] for row in rows[is_short])
        names = ", ".join(name for name, _ in shortfalls.most_common(10))
        raise InputError(
            f"{self._request(shots)} cannot be filled. These types fall short most often: {names}. {self._advice()}"
        )

    def _candidates(self, rows: np.ndarray, mentions: int, random: np.random.RandomState) -> dict[int, list[int]]:
        """Return sentences in random order, with their mentions of each type: as many as filling could come to."""
        counts = self._counts[rows]
        inside = counts.sum(0)
        order = random.permutation(
            np.flatnonzero(inside == self._totals if self.other_entities == "exclude" else inside)
        )
        positions = [np.flatnonzero(row[order])[: _CANDIDATES_PER_MENTION * mentions] for row in counts]
        order = order[np.unique(np.concatenate(positions))]
        return dict(zip(order.tolist(), counts[:, order].T.tolist(), strict=True))

    def _fill(self, candidates: dict[int, list[int]], shots: int) -> tuple[list[int], np.ndarray]:
        """Take each sentence that adds a mention still needed. Also return which types are left short."""
        chosen, totals = [], [0] * self.ways
        for sentence, counts in candidates.items():
            if any(count and total < shots for count, total in zip(counts, totals, strict=True)):
                after = [count + total for count, total in zip(counts, totals, strict=True)]
                if self.sampler == "greedy" or max(after) <= 2 * shots:
                    chosen.append(sentence)
                    if min(totals := after) >= shots:
                        break
        for sentence in list(chosen) if self.sampler == "greedy" else ():
            without = [total - count for count, total in zip(candidates[sentence], totals, strict=True)]
            if min(without) >= shots:
                chosen.remove(sentence)
                totals = without
        return chosen, np.array(totals) < shots

    def _relabelled(self, sentences: list[int], types: tuple[str, ...]) -> tuple[Example, ...]:
        examples = []
        for example in (self.examples[sentence] for sentence in sentences):
            if others := [entity for entity in example.entities if entity.type not in types]:
                unknown = tuple((start, end) for start, end, name in others if name in self._held_out)
                entities = tuple(entity for entity in example.entities if entity.type in types)
                example = replace(example, entities=entities, unlabelled=example.unlabelled + unknown)
            examples.append(example)
        return tuple(examples)
