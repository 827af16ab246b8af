"""Give weak labels a second opinion on their types.

From a few labels a tagger learns where entities are far better than what they are. A masked language model knows more
of that: what it would put in "Oslo and other [MASK]" can be compared with the labelled mentions and with the types'
names. Each mention then takes the type that the mentions most like it have.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot

from ..models.adaptation import name_words
from ..models.batches import encoder_words
from ..models.example import Example
from ..models.precision import half_dtype
from ..models.subwords import Words, batches_by_length
from ..training.mlm import logits_at

# All chosen on dev files.
_WORDS_BEFORE, _WORDS_AFTER, _LONGEST_MENTION = 8, 5, 12
_PATTERN = (" and", " other")
_TAGGER_WEIGHT, _EXAMPLES_WEIGHT, _MOST_NAME_WEIGHT = 0.5, 8.0, 1.5
_EXAMPLES_RIDGE, _NEIGHBOURS_RIDGE, _GOLD_WEIGHT = 0.5, 2.0, 3.0
# The regressions are cubic in the number of mentions.
_MENTIONS_PER_GROUP, _MOST_GOLD_MENTIONS = 3000, 1000
_TOKENS_PER_BATCH = 1024


@dataclass
class Mentions:
    """One row for each entity of some sentences.

    Attributes:
        emissions: [mentions, types]; the tagger's mean score per word.
        mean, last: [mentions, n]; the tagger's encoder at all the words, and at the last.
        at_mask: [mentions, hidden]; the language model's state at the mask.
        names: [mentions, types]; its log probability there of each type's name.
    """

    emissions: Tensor
    mean: Tensor
    last: Tensor
    at_mask: Tensor
    names: Tensor

    @classmethod
    def join(cls, parts: Sequence["Mentions"]) -> "Mentions":
        return cls(*(torch.cat(column) for column in zip(*(vars(part).values() for part in parts), strict=True)))

    def __getitem__(self, rows: Any) -> "Mentions":
        return Mentions(*(column[rows] for column in vars(self).values()))


class Retyper:
    """Remembers what the language model said of each mention, so that later teachers cost little.

    Args:
        language_model: It has the tokenizer of the taggers, whose types are among `types`, and runs in their precision.
    """

    def __init__(self, language_model: Any, tagger: Any, types: Sequence[str]) -> None:
        self.model, self.types = language_model.eval(), list(types)
        self._dtype = half_dtype(tagger.word_encoder.precision, self.model.device.type, self.model.config.hidden_size)
        self._batcher, self._tokenizer = tagger.word_encoder.batcher, tagger.tokenizer
        # A name is known by the first token of each of its words. A code such as T1 has none.
        self._name_ids = [[word[0] for word in self._batcher.tokenize(name_words(name))] for name in types]
        self._filled: dict[tuple[int, ...], tuple[Tensor, Tensor]] = {}

    def __call__(self, teacher: Any, gold: Sequence[Example], weak: Sequence[Example]) -> list[Example]:
        """Return the weakly labelled sentences with the same spans, each with its likeliest type."""
        types, count = teacher.entity_types, sum(len(sentence.entities) for sentence in weak)
        if len(types) < 2 or not count:
            return list(weak)
        step = sum(len(sentence.entities) for sentence in gold) // _MOST_GOLD_MENTIONS + 1
        gold = [sentence for sentence in gold if sentence.entities][::step]
        labels = torch.tensor([types.index(entity.type) for sentence in gold for entity in sentence.entities])
        known, mentions = self.describe(teacher, gold), self.describe(teacher, weak)
        groups = torch.arange(count).tensor_split(count // _MENTIONS_PER_GROUP + 1)
        chosen = iter(torch.cat([_type_scores(mentions[rows], known, labels) for rows in groups]).argmax(1).tolist())
        return [
            replace(sentence, entities=tuple(entity._replace(type=types[next(chosen)]) for entity in sentence.entities))
            for sentence in weak
        ]

    @torch.no_grad()
    def describe(self, tagger: Any, sentences: Sequence[Example]) -> Mentions:
        """The sentences must hold an entity."""
        every_words = [encoder_words(sentence) for sentence in sentences]
        rows, prompts = [], []
        for sentence, words, features in zip(sentences, every_words, tagger.word_encoder(every_words), strict=True):
            emissions = tagger.model.word_emissions(features, [len(words)])
            for start, end, _ in sentence.word_spans():
                score = (emissions[start, 1::2] + emissions[start + 1 : end, 2::2].sum(0)) / (end - start)
                rows.append((score, features[start:end].mean(0).flatten(), features[end - 1].flatten()))
                prompts.append(self._prompt(words, start, end))
        with torch.autocast(self.model.device.type, self._dtype, enabled=self._dtype is not None):
            self._fill([prompt for prompt in dict.fromkeys(prompts) if prompt not in self._filled])
        columns = zip(*(row + self._filled[prompt] for row, prompt in zip(rows, prompts, strict=True)), strict=True)
        mentions = Mentions(*(torch.stack(column).float().cpu() for column in columns))
        return replace(mentions, names=mentions.names[:, [self.types.index(name) for name in tagger.entity_types]])

    def _prompt(self, words: Words, start: int, end: int) -> tuple[int, ...]:
        first = max(start - _WORDS_BEFORE, end - _WORDS_BEFORE - _LONGEST_MENTION, 0)
        parts = (*words[first:end], *_PATTERN), words[end : end + _WORDS_AFTER]
        before, after = ([id_ for word in self._batcher.tokenize(part) for id_ in word] for part in parts)
        room = (self._batcher.window_tokens - 1) // 2
        return (
            *self._batcher.prefix,
            *before[-room:],
            self._tokenizer.mask_token_id,
            *after[:room],
            *self._batcher.suffix,
        )

    def _fill(self, prompts: Sequence[tuple[int, ...]]) -> None:
        for batch in batches_by_length(map(len, prompts), _TOKENS_PER_BATCH):
            own = [prompts[index] for index in batch]
            inputs = self._tokenizer.pad({"input_ids": list(map(list, own))}, return_tensors="pt").to(self.model.device)
            states, logits = logits_at(self.model, inputs["input_ids"] == self._tokenizer.mask_token_id, **inputs)
            scores = logits.float().log_softmax(-1)
            names = torch.stack([scores[:, ids].sum(1) / max(len(ids), 1) for ids in self._name_ids], 1)
            self._filled |= dict(zip(own, zip(states, names, strict=True), strict=True))


def _type_scores(mentions: Mentions, known: Mentions, labels: Tensor) -> Tensor:
    both, count = Mentions.join([known, mentions]), len(labels)
    targets = one_hot(labels, both.names.shape[1]).float()
    at_mask, names = normalize(_standardised(both.at_mask)), _standardised(both.names)
    kernel = at_mask @ at_mask[:count].T
    from_examples = kernel[count:] @ torch.linalg.solve(kernel[:count] + _EXAMPLES_RIDGE * torch.eye(count), targets)
    # The names count for as much as they explain the labelled mentions, which for misleading ones is nothing.
    weights = torch.linspace(0, _MOST_NAME_WEIGHT, 7)
    losses = [torch.nn.functional.cross_entropy(weight * names[:count], labels) for weight in weights]
    from_names = weights[torch.stack(losses).argmin()] * names[count:]
    opinions = (_TAGGER_WEIGHT * mentions.emissions + _EXAMPLES_WEIGHT * from_examples + from_names).softmax(1)

    # Ridge regression on all the opinions, and for each mention its prediction with that mention left out.
    vectors = normalize(torch.cat([at_mask, *(normalize(_standardised(part)) for part in (both.mean, both.last))], 1))
    ridge = torch.cat([torch.full([count], 1 / _GOLD_WEIGHT), torch.ones(len(opinions))]) * _NEIGHBOURS_RIDGE
    inverse, targets = torch.linalg.inv(vectors @ vectors.T + ridge.diag()), torch.cat([targets, opinions])
    return (targets - inverse @ targets / inverse.diag()[:, None])[count:]


def _standardised(values: Tensor) -> Tensor:
    std, mean = torch.std_mean(values, dim=0, correction=0)
    return (values - mean) / (std + 1e-5)
