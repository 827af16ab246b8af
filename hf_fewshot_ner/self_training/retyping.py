"""Give weak labels a second opinion on their types.

From a few labels a tagger learns where entities are far better than what they are. A masked language model knows more
of that: what it would put in "Oslo and other [MASK]" can be compared with the labelled mentions and with the types'
names. Each mention then takes the type that the mentions most like it have.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot
from transformers import PreTrainedModel

from ..models.encoder_precision import half_dtype
from ..models.encoder_subwords import batches_by_length
from ..models.pipeline_ner import NerPipeline
from ..models.text_example import Example, count_mentions
from ..models.text_tag_ids import BEGIN_TAGS, INSIDE_TAGS
from ..models.text_types import name_words
from ..training.hypernyms import Mention, Pattern, fill_masks

# All chosen on dev files.
_PATTERN = Pattern((" and", " other"), before=8, after=5, longest_mention=12)
_TAGGER_WEIGHT = 0.5
_EXAMPLES_WEIGHT = 8.0
_MOST_NAME_WEIGHT = 1.5
_UNTESTED_NAME_WEIGHT = 1.0
_EXAMPLES_RIDGE = 0.5
_NEIGHBOURS_RIDGE = 2.0
_GOLD_WEIGHT = 3.0
# The regressions are cubic in the number of mentions.
_MENTIONS_PER_GROUP = 3000
_MOST_GOLD_MENTIONS = 1000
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

    def __getitem__(self, rows: Tensor | slice) -> "Mentions":
        return Mentions(*(column[rows] for column in vars(self).values()))


class Retyper:
    """Remembers what the language model said of each mention, so that later teachers cost little.

    Args:
        language_model: It has the tokenizer of the taggers, whose types are among `types`, and runs in their precision.
    """

    def __init__(self, language_model: PreTrainedModel, tagger: NerPipeline, types: Sequence[str]) -> None:
        self.model = language_model.eval()
        self.types = list(types)
        self._dtype = half_dtype(tagger.word_encoder.precision, self.model.device.type, self.model.config.hidden_size)
        self._batcher = tagger.word_encoder.batcher
        self._tokenizer = tagger.tokenizer
        # A name is known by the first token of each of its words. A code such as T1 has none.
        self._name_ids = [[word[0] for word in self._batcher.tokenize(name_words(name))] for name in types]
        self._filled: dict[tuple[int, ...], tuple[Tensor, Tensor]] = {}

    def __call__(self, teacher: NerPipeline, gold: Sequence[Example], weak: Sequence[Example]) -> list[Example]:
        """Return the weakly labelled sentences with the same spans, each with its likeliest type."""
        types = teacher.entity_types
        count = count_mentions(weak).total()
        if len(types) < 2 or not count:
            return list(weak)
        stride = count_mentions(gold).total() // _MOST_GOLD_MENTIONS + 1
        gold = [sentence for sentence in gold if sentence.entities][::stride]
        labels = torch.tensor([types.index(each.type) for sentence in gold for each in sentence.entities]).long()
        mentions = self.describe(teacher, weak)
        known = self.describe(teacher, gold) if gold else mentions[:0]
        groups = torch.arange(count).tensor_split(count // _MENTIONS_PER_GROUP + 1)
        scores = torch.cat([_type_scores(mentions[rows], known, labels) for rows in groups])
        chosen = iter(scores.argmax(1).tolist())
        retyped = []
        for sentence in weak:
            entities = tuple(entity._replace(type=types[next(chosen)]) for entity in sentence.entities)
            retyped.append(replace(sentence, entities=entities))
        return retyped

    @torch.no_grad()
    def describe(self, tagger: NerPipeline, sentences: Sequence[Example]) -> Mentions:
        """The sentences must hold an entity."""
        every_words = [sentence.encoder_words for sentence in sentences]
        rows, prompts = [], []
        for sentence, words, features in zip(sentences, every_words, tagger.word_encoder(every_words), strict=True):
            emissions = tagger.model.word_emissions(features, [len(words)])
            for start, end, _ in sentence.word_spans():
                score = (emissions[start, BEGIN_TAGS] + emissions[start + 1 : end, INSIDE_TAGS].sum(0)) / (end - start)
                rows.append((score, features[start:end].mean(0).flatten(), features[end - 1].flatten()))
                prompts.append(_PATTERN.prompt(Mention(words, start, end), self._batcher))
        with torch.autocast(self.model.device.type, self._dtype, enabled=self._dtype is not None):
            self._fill([prompt for prompt in dict.fromkeys(prompts) if prompt not in self._filled])
        columns = zip(*(row + self._filled[prompt] for row, prompt in zip(rows, prompts, strict=True)), strict=True)
        mentions = Mentions(*(torch.stack(column).float().cpu() for column in columns))
        return replace(mentions, names=mentions.names[:, [self.types.index(name) for name in tagger.entity_types]])

    def _fill(self, prompts: Sequence[tuple[int, ...]]) -> None:
        for batch in batches_by_length(map(len, prompts), _TOKENS_PER_BATCH):
            own = [prompts[index] for index in batch]
            states, scores = fill_masks(self.model, self._tokenizer, own)
            names = torch.stack([scores[:, ids].sum(1) / max(len(ids), 1) for ids in self._name_ids], 1)
            self._filled |= dict(zip(own, zip(states, names, strict=True), strict=True))


def _type_scores(mentions: Mentions, known: Mentions, labels: Tensor) -> Tensor:
    both = Mentions.join([known, mentions])
    count = len(labels)
    targets = one_hot(labels, both.names.shape[1]).float()
    at_mask = normalize(_standardised(both.at_mask))
    names = _standardised(both.names)
    kernel = at_mask @ at_mask[:count].T
    from_examples = kernel[count:] @ torch.linalg.solve(kernel[:count] + _EXAMPLES_RIDGE * torch.eye(count), targets)
    from_names = _name_weight(names[:count], labels) * names[count:]
    opinions = (_TAGGER_WEIGHT * mentions.emissions + _EXAMPLES_WEIGHT * from_examples + from_names).softmax(1)

    # Ridge regression on all the opinions, and for each mention its prediction with that mention left out.
    vectors = normalize(torch.cat([at_mask, *(normalize(_standardised(part)) for part in (both.mean, both.last))], 1))
    ridge = torch.cat([torch.full([count], 1 / _GOLD_WEIGHT), torch.ones(len(opinions))]) * _NEIGHBOURS_RIDGE
    inverse = torch.linalg.inv(vectors @ vectors.T + ridge.diag())
    targets = torch.cat([targets, opinions])
    return (targets - inverse @ targets / inverse.diag()[:, None])[count:]


def _name_weight(names: Tensor, labels: Tensor) -> float:
    """The names count for as much as they explain the labelled mentions, which for misleading ones is nothing."""
    if not len(labels):
        return _UNTESTED_NAME_WEIGHT
    weights = torch.linspace(0, _MOST_NAME_WEIGHT, 7).tolist()
    return min(weights, key=lambda weight: float(torch.nn.functional.cross_entropy(weight * names, labels)))


def _standardised(values: Tensor) -> Tensor:
    std, mean = torch.std_mean(values, dim=0, correction=0)
    return (values - mean) / (std + 1e-5)
