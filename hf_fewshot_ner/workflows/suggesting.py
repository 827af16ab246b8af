"""Choose the unlabelled sentences that are most worth labelling next.

Each word is weighted by the tagger's doubt about it. Sentences are then taken one by one, each time the one whose words
come nearest to the most doubt that is not yet covered. So the choice is uncertain, typical of the text, and varied.
"""

import logging
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor
from tqdm.auto import tqdm

from ..data.pool import Texts, as_texts, pool_sentences, texts_without_labels
from ..models.pipeline_ner import NerPipeline
from ..models.text_example import Example, as_entity
from ..models.text_sentences import sentence_digest
from ..self_training.weak_labels import guess_from_emissions

logger = logging.getLogger(__name__)

_SENTENCES_PER_GROUP = 256
_WORDS_PER_SENTENCE = 16
_TARGET_WORDS = 3000
# A sentence's gain is divided by this power of its length: with 0 the longest would win, and with 1 the fragments.
_LENGTH_POWER = 0.3


def suggest(
    tagger: NerPipeline,
    texts: Texts,
    *,
    count: int = 20,
    exclude: Texts = (),
    max_sentences: int = 5000,
    seed: int = 0,
) -> list[Example]:
    """Choose the sentences that are most worth labelling next.

    Args:
        tagger: A tagger, or for a varied first batch a starter.
        texts: Documents or sentences, or the path of a file or folder of them.
        count: How many sentences.
        exclude: Examples, texts or files whose sentences are never suggested. Nor are those it learned from.
        max_sentences: From a larger text, choose among a random draw of this many.
        seed: For that draw.

    Returns:
        The sentences, the most useful first, with the tagger's entities.

    Raises:
        ValueError: If no sentence is left to choose.
        InputError: If a file cannot be read.
    """
    if min(count, max_sentences) < 1:
        raise ValueError(f"count and max_sentences must be at least 1, not {count} and {max_sentences}.")
    excluded = {"labelled or test data": [Example.from_text(text) for text in as_texts(exclude, texts_without_labels)]}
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
    tagger.word_encoder.warn_of_unknown_text([sentence.encoder_words for sentence in pool])
    chosen = [pool[index] for index in most_useful(tagger, pool, count, seed)]
    if not tagger.entity_types:
        return chosen
    return [
        sentence.with_entities(map(as_entity, found))
        for sentence, found in zip(chosen, tagger([sentence.text for sentence in chosen]), strict=True)
    ]


def most_useful(
    tagger: NerPipeline, pool: Sequence[Example], count: int, seed: int, *, is_quiet: bool = False
) -> list[int]:
    """Return the places in the pool of the sentences to label, the most useful first."""
    return _cover(*_doubtful_words(tagger, pool, is_quiet), pool, count, seed)


@torch.no_grad()
def _doubtful_words(tagger: NerPipeline, pool: Sequence[Example], is_quiet: bool) -> tuple[list[Tensor], list[Tensor]]:
    """Return unit vectors [words, hidden] and weights [words] for each sentence's most doubtful words."""
    vectors, weights, spread = [], [], None
    for start in tqdm(range(0, len(pool), _SENTENCES_PER_GROUP), "Reading", leave=False, disable=is_quiet or None):
        sentences = pool[start : start + _SENTENCES_PER_GROUP]
        features = tagger.word_encoder([sentence.encoder_words for sentence in sentences])
        std, mean = spread = spread or torch.std_mean(torch.cat(features), dim=0, correction=0)
        for words, doubt in zip(features, _doubts(tagger, sentences, features), strict=True):
            top = doubt.cpu().float().topk(min(len(doubt), _WORDS_PER_SENTENCE))
            standardised = ((words[top.indices] - mean) / (std + 0.1 * std.mean() + 1e-6)).sum(1)
            vectors.append(torch.nn.functional.normalize(standardised, dim=-1).half().cpu())
            weights.append(top.values.clamp(min=1e-6))
    return vectors, weights


def _doubts(tagger: NerPipeline, sentences: Sequence[Example], features: list[Tensor]) -> Iterable[Tensor]:
    model = tagger.model
    counts = [len(words) for words in features]
    if tagger.entity_types:
        emissions = model.word_emissions(torch.cat(features), counts).split(counts)
        return (1 - torch.from_numpy(guess.marginal) for guess in guess_from_emissions(tagger, sentences, emissions))
    # With no types to doubt, what counts is how much a word looks like an entity.
    return model.head.entity_likeness(torch.cat(features)).split(counts)


def _cover(vectors: list[Tensor], weights: list[Tensor], pool: Sequence[Example], count: int, seed: int) -> list[int]:
    """Greedy facility location, over target words that are drawn by their weights."""
    every_weight = torch.cat(weights).double().numpy()
    draws = np.random.RandomState(seed % 2**32).multinomial(_TARGET_WORDS, every_weight / every_weight.sum())
    importance = torch.from_numpy(draws).float()
    targets = torch.cat(vectors)[importance > 0].float()
    importance = importance[importance > 0]
    nearness = torch.stack([(words.float() @ targets.T).amax(0) for words in vectors])  # [sentences, targets]
    costs = torch.tensor([len(sentence.words) for sentence in pool]) ** _LENGTH_POWER
    covered = torch.zeros(len(targets))
    chosen: list[int] = []
    for _ in range(min(count, len(pool))):
        gains = (nearness - covered).relu() @ importance / costs
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        covered = covered.maximum(nearness[chosen[-1]])
    return chosen
