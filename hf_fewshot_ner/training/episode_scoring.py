"""Score a method on episodes: adapt on each support set, and tag its query set."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch
from accelerate import PartialState
from tqdm.auto import tqdm

from ..data.episodes.sampler import Episode, EpisodeSampler
from ..evaluation.counts import Comparison, TypedSpan, span_counts
from ..models.crf_decoding import path_spans
from ..models.head_batches import label_ids
from ..models.text_tag_ids import UNKNOWN_LABEL, type_of
from .episode_features import EpisodeEncoder, Tasks
from .method import Method
from .processes import map_in_shards

# Enough words to hide the cost of each small operation in the CRF, and few enough to keep features in a few 100 MB.
_VALUES_PER_BATCH = 20_000_000
_MAX_WORDS_PER_BATCH = 30_000


def tag_first_episodes(
    method: Method, encode: EpisodeEncoder, sampler: EpisodeSampler, count: int, *, progress: str | None = None
) -> list[Comparison]:
    """Run `tag_episodes` on the sampler's first episodes, shared out among the processes. Each gets the result."""
    is_shown = progress and PartialState().is_main_process

    def tag(numbers: Sequence[int]) -> list[Comparison]:
        bar = tqdm(numbers, progress, leave=False, disable=None if is_shown else True)
        return tag_episodes(method, encode, (sampler[number] for number in bar))

    return map_in_shards(tag, range(count))


def count_spans(method: Method, encode: EpisodeEncoder, episodes: Iterable[Episode]) -> list[list[int]]:
    """Return each episode's numbers of correct, predicted and gold spans."""
    return [span_counts(comparison) for comparison in tag_episodes(method, encode, episodes)]


@torch.no_grad()
def tag_episodes(method: Method, encode: EpisodeEncoder, episodes: Iterable[Episode]) -> list[Comparison]:
    """Return each episode's spans, over its query's words end to end. The method never sees a query's labels."""
    config = method.model.config
    budget = min(_MAX_WORDS_PER_BATCH, _VALUES_PER_BATCH // (config.encoder_width * len(config.encoder_layers)))
    was_training = method.training
    method.eval()
    encode = encode.while_weights_are_fixed()
    comparisons = []
    for group in _groups(episodes, 0 if method.takes_one_task else budget):
        support, query = encode.tasks(group)
        paths = method.tag(method.adapt(support), query.without_labels())
        comparisons += _compare(paths, query)
    method.train(was_training)
    return comparisons


def _groups(episodes: Iterable[Episode], budget: int) -> Iterator[list[Episode]]:
    group, words = [], 0
    for episode in episodes:
        group.append(episode)
        words += sum(len(example.words) for example in episode.support + episode.query)
        if words >= budget:
            yield group
            group, words = [], 0
    if group:
        yield group


def _compare(paths: torch.Tensor, query: Tasks) -> list[Comparison]:
    rows = iter(paths.cpu().numpy())
    comparisons = []
    for sentences, types in zip(query.sentences, query.types, strict=True):
        gold = np.concatenate([label_ids(sentence, types) for sentence in sentences])
        predicted = np.concatenate([next(rows)[: len(sentence.words)] for sentence in sentences])
        # A span that starts on an unlabelled word is neither right nor wrong.
        found = [span for span in _spans(predicted, types) if gold[span[0]] != UNKNOWN_LABEL]
        comparisons.append(Comparison(found, _spans(gold.clip(min=0), types)))
    return comparisons


def _spans(path: np.ndarray, types: Sequence[str]) -> list[TypedSpan]:
    starts, ends = path_spans(path)
    names = [types[type_id] for type_id in type_of(path[starts])]
    return list(zip(starts.tolist(), ends.tolist(), names, strict=True))
