"""Choose the unlabelled sentences that are most worth labelling next.

Each word is weighted by the tagger's doubt about it. Sentences are then taken one by one, each time the one whose words
come nearest to the most doubt that is not yet covered. So the choice is uncertain, typical of the text, and varied.
"""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from tqdm.auto import tqdm

from ..data.pool import as_texts, pool_sentences
from ..models.batches import encoder_words
from ..models.example import Entity, Example
from ..models.per_type_head import NUM_KINDS
from ..models.sentences import sentence_digest
from ..rdaner.weak_labels import guess_from_emissions

logger = logging.getLogger(__name__)

_SENTENCES_PER_GROUP = 256
_WORDS_PER_SENTENCE = 16
_TARGET_WORDS = 3000
# A sentence's gain is divided by this power of its length: with 0 the longest would win, and with 1 the fragments.
_LENGTH_POWER = 0.3


def suggest(
    tagger: Any,
    texts: Any,
    *,
    count: int = 20,
    exclude: Any = (),
    max_sentences: int = 5000,
    seed: int = 0,
) -> list[Example]:
    """Return sentences, the most useful first, with the tagger's entities. An unadapted one gives a varied first batch.

    Args:
        texts: Documents or sentences, or the path of a file or folder of them.
        exclude: Examples or texts whose sentences are never suggested. Nor are those that the tagger learned from.
        max_sentences: From a larger text, choose among a random draw of this many, made by `seed`.
    """
    if min(count, max_sentences) < 1:
        raise ValueError(f"count and max_sentences must be at least 1, not {count} and {max_sentences}.")
    excluded = {"labelled or test data": [Example.from_text(text) for text in as_texts(exclude)]}
    learned = set(tagger.model.config.sentence_digests or ())
    pool = [
        sentence
        for sentence in pool_sentences(as_texts(texts), excluded, max(max_sentences, count), seed=seed)
        if sentence_digest(sentence.text) not in learned and any(map(str.isalnum, sentence.text))
    ]
    if not pool:
        raise ValueError("There is nothing to suggest: the text has no sentence that is not labelled or excluded.")
    if len(pool) < count:
        logger.warning("The text has only %d sentences to choose from.", len(pool))
    tagger.word_encoder.warn_of_unknown_text([encoder_words(sentence) for sentence in pool])
    chosen = [pool[index] for index in _cover(*_doubtful_words(tagger, pool), pool, count, seed)]
    if not tagger.entity_types:
        return chosen
    return [
        replace(sentence, entities=tuple(Entity(each["start"], each["end"], each["entity_group"]) for each in found))
        for sentence, found in zip(chosen, tagger([sentence.text for sentence in chosen]), strict=True)
    ]


@torch.no_grad()
def _doubtful_words(tagger: Any, pool: Sequence[Example]) -> tuple[list[Tensor], list[Tensor]]:
    """Return unit vectors [words, hidden] and weights [words] for each sentence's most doubtful words."""
    vectors, weights, spread = [], [], None
    for start in tqdm(range(0, len(pool), _SENTENCES_PER_GROUP), "Reading", leave=False, disable=None):
        sentences = pool[start : start + _SENTENCES_PER_GROUP]
        features = tagger.word_encoder([encoder_words(sentence) for sentence in sentences])
        std, mean = spread = spread or torch.std_mean(torch.cat(features), dim=0, correction=0)
        for words, doubt in zip(features, _doubts(tagger, sentences, features), strict=True):
            top = doubt.cpu().float().topk(min(len(doubt), _WORDS_PER_SENTENCE))
            standardised = ((words[top.indices] - mean) / (std + 0.1 * std.mean() + 1e-6)).sum(1)
            vectors.append(torch.nn.functional.normalize(standardised, dim=-1).half().cpu())
            weights.append(top.values.clamp(min=1e-6))
    return vectors, weights


def _doubts(tagger: Any, sentences: Sequence[Example], features: list[Tensor]) -> Iterable[Tensor]:
    model, counts = tagger.model, [len(words) for words in features]
    if tagger.entity_types:
        emissions = model.word_emissions(torch.cat(features), counts).split(counts)
        return (1 - torch.from_numpy(guess.marginal) for guess in guess_from_emissions(tagger, sentences, emissions))
    if model.config.head != "per_type":
        return (torch.ones(count) for count in counts)
    # With no types to doubt, what counts is how much a word looks like an entity.
    words = torch.cat(features)[None]
    votes = model.head.prepare(words, torch.ones(words.shape[:2], dtype=torch.bool, device=words.device)).votes[0]
    return (1 - votes[NUM_KINDS : 2 * NUM_KINDS].softmax(0)[0]).split(counts)


def _cover(vectors: list[Tensor], weights: list[Tensor], pool: Sequence[Example], count: int, seed: int) -> list[int]:
    """Greedy facility location, over target words that are drawn by their weights."""
    every_weight = torch.cat(weights).double().numpy()
    draws = np.random.RandomState(seed % 2**32).multinomial(_TARGET_WORDS, every_weight / every_weight.sum())
    importance = torch.from_numpy(draws).float()
    targets, importance = torch.cat(vectors)[importance > 0].float(), importance[importance > 0]
    nearness = torch.stack([(words.float() @ targets.T).amax(0) for words in vectors])  # [sentences, targets]
    costs = torch.tensor([len(sentence.words) for sentence in pool]) ** _LENGTH_POWER
    covered, chosen = torch.zeros(len(targets)), list[int]()
    for _ in range(min(count, len(pool))):
        gains = (nearness - covered).relu() @ importance / costs
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        covered = covered.maximum(nearness[chosen[-1]])
    return chosen
