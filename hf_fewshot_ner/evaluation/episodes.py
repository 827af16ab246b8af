"""Score a model on episodes: adapt on each support set, and tag its query set."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from accelerate import PartialState
from accelerate.utils import gather_object
from tqdm.auto import tqdm

from ..data.episodes import Episode, EpisodeSampler
from ..models.batches import EncodedBatch
from ..models.crf import viterbi
from ..models.decoding import path_spans
from .counts import episode_scores
from .features import EpisodeEncoder

# Enough words to hide the cost of each small operation in the CRF, and few enough to keep features in a few 100 MB.
_VALUES_PER_BATCH = 20_000_000
_MAX_WORDS_PER_BATCH = 30_000


def score_episodes(
    model: Any,
    encode: EpisodeEncoder,
    sampler: EpisodeSampler,
    count: int,
    *,
    adapts: bool = True,
    progress: str | None = None,
) -> dict[str, float]:
    """Score the sampler's first episodes, shared out among the processes. Every process gets the result."""
    state = PartialState()
    indices = range(state.process_index, count, state.num_processes)
    episodes = (
        sampler[index]
        for index in tqdm(indices, progress, leave=False, disable=None if progress and state.is_main_process else True)
    )
    rows = list(zip(indices, count_spans(model, encode, episodes, adapts), strict=True))
    return episode_scores([counts for _, counts in sorted(gather_object(rows))])


@torch.no_grad()
def count_spans(
    model: Any, encode: EpisodeEncoder, episodes: Iterator[Episode] | Sequence[Episode], adapts: bool = True
) -> list[list[int]]:
    """Return each episode's numbers of correct, predicted and gold spans. Unadapted, the context is zero."""
    config, was_training = model.config, model.training
    model.eval()
    budget = min(_MAX_WORDS_PER_BATCH, _VALUES_PER_BATCH // (config.encoder_width * len(config.encoder_layers)))
    encode, counts = encode.while_weights_are_fixed(), []
    for group in _groups(episodes, budget):
        support, query = encode(group)
        if adapts:
            context = model.adapt_context(support, steps=config.eval_inner_steps)
        else:
            context = support.features.new_zeros(len(group), *model.head.context_shape(support.num_types))
        emissions = model.head.emissions(model.head.prepare(query.features, query.is_first), context, query.num_types)
        counts += _count(
            viterbi(query.by_sentence(emissions), query.mask, model.head.transitions(query.num_types)), query
        )
    model.train(was_training)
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


def _count(paths: torch.Tensor, query: EncodedBatch) -> list[list[int]]:
    gold = query.labels.cpu().numpy()
    predicted = np.zeros_like(gold)
    predicted.flat[query.word_index[query.mask].cpu().numpy()] = paths[query.mask].cpu().numpy()
    counts = []
    for predicted_path, gold_path in zip(predicted, gold, strict=True):
        # A span that starts on an unlabelled word is neither right nor wrong.
        found = {span for span in _spans(predicted_path) if gold_path[span[0]] >= 0}
        wanted = _spans(gold_path.clip(min=0))
        counts.append([len(found & wanted), len(found), len(wanted)])
    return counts


def _spans(path: np.ndarray) -> set[tuple[int, int, int]]:
    starts, ends = path_spans(path)
    return set(zip(starts.tolist(), ends.tolist(), path[starts].tolist(), strict=True))
