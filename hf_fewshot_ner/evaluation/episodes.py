"""Score a method on episodes: adapt on each support set, and tag its query set."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from accelerate import PartialState
from accelerate.utils import gather_object
from tqdm.auto import tqdm

from ..data.episodes import Episode, EpisodeSampler
from ..models.batches import label_ids
from ..models.decoding import path_spans
from .features import EpisodeEncoder, Tasks

# Enough words to hide the cost of each small operation in the CRF, and few enough to keep features in a few 100 MB.
_VALUES_PER_BATCH = 20_000_000
_MAX_WORDS_PER_BATCH = 30_000


def count_episodes(
    method: Any, encode: EpisodeEncoder, sampler: EpisodeSampler, count: int, *, progress: str | None = None
) -> list[list[int]]:
    """Run `count_spans` on the sampler's first episodes, shared out among the processes. Each gets the result."""
    state = PartialState()
    indices = range(state.process_index, count, state.num_processes)
    episodes = (
        sampler[index]
        for index in tqdm(indices, progress, leave=False, disable=None if progress and state.is_main_process else True)
    )
    rows = list(zip(indices, count_spans(method, encode, episodes), strict=True))
    return [counts for _, counts in sorted(gather_object(rows))]


@torch.no_grad()
def count_spans(
    method: Any, encode: EpisodeEncoder, episodes: Iterator[Episode] | Sequence[Episode]
) -> list[list[int]]:
    """Return each episode's numbers of correct, predicted and gold spans. The method never sees a query's labels."""
    config, was_training = method.model.config, method.training
    method.eval()
    budget = min(_MAX_WORDS_PER_BATCH, _VALUES_PER_BATCH // (config.encoder_width * len(config.encoder_layers)))
    encode, counts = encode.while_weights_are_fixed(), []
    for group in _groups(episodes, 0 if method.takes_one_task else budget):
        support, query = encode.tasks(group)
        counts += _count(method.tag(method.adapt(support), query.without_labels()), query)
    method.train(was_training)
    return counts


def _groups(episodes: Iterator[Episode] | Sequence[Episode], budget: int) -> Iterator[list[Episode]]:
    group, words = [], 0
    for episode in episodes:
        group.append(episode)
        words += sum(len(example.words) for example in episode.support + episode.query)
        if words >= budget:
            yield group
            group, words = [], 0
    if group:
        yield group


def _count(paths: torch.Tensor, query: Tasks) -> list[list[int]]:
    rows, counts = iter(paths.cpu().numpy()), []
    for sentences, types in zip(query.sentences, query.types, strict=True):
        gold = np.concatenate([label_ids(sentence, types) for sentence in sentences])
        predicted = np.concatenate([next(rows)[: len(sentence.words)] for sentence in sentences])
        # A span that starts on an unlabelled word is neither right nor wrong.
        found, wanted = {span for span in _spans(predicted) if gold[span[0]] >= 0}, _spans(gold.clip(min=0))
        counts.append([len(found & wanted), len(found), len(wanted)])
    return counts


def _spans(path: np.ndarray) -> set[tuple[int, int, int]]:
    starts, ends = path_spans(path)
    return set(zip(starts.tolist(), ends.tolist(), path[starts].tolist(), strict=True))
