"""A meta-step and episode scoring against the plain Algorithm 1, on GENIA and BioNLP13CG at 5 ways and 1 shot."""

import copy
import functools
from collections.abc import Callable
from pathlib import Path

import torch
from common import Cell, compare, take_turns
from plain_fewner import PlainFewner

from hf_fewshot_ner import read_examples
from hf_fewshot_ner.data.episodes.sampler import EpisodeSampler
from hf_fewshot_ner.models.checkpoint_assembly import load_checkpoint
from hf_fewshot_ner.models.text_sentences import corpus_sentences
from hf_fewshot_ner.training.episode_features import EpisodeEncoder
from hf_fewshot_ner.training.episode_scoring import count_spans
from hf_fewshot_ner.training.method import Fewner

_TASKS = 8
# Rounding can tip a near tie in Viterbi.
_MIN_AGREEMENT = 0.99


@functools.cache
def _sampler(file: Path, other_entities: str) -> EpisodeSampler:
    return EpisodeSampler(corpus_sentences(read_examples(file)), other_entities=other_entities, name="test")


def measure_meta_step(checkpoint: Path, file: Path, device: str, rounds: int = 15) -> Cell:
    """Both sides draw nothing while timed, and end with clipping and an Adam update."""
    model, tokenizer = load_checkpoint(checkpoint)
    sampler = _sampler(file, "outside")
    batches = [[sampler[step * _TASKS + task] for task in range(_TASKS)] for step in range(rounds)]
    models = {"peer": copy.deepcopy(model.to(device)), "ours": model}
    plain, encode = PlainFewner(models["peer"], tokenizer), EpisodeEncoder(model, tokenizer)
    backward = {"peer": plain.backward, "ours": lambda episodes: model.meta_loss(*encode(episodes)).backward()}
    for name, each in models.items():
        each.eval().encoder.get_submodule(
            "gru"
        ).train()  # no dropout for the check; cuDNN differentiates only in training mode
        backward[name](batches[0])
    gradients = [[weight.grad for weight in each.parameters()] for each in models.values()]
    torch.testing.assert_close(*gradients, rtol=1e-2, atol=1e-3)

    def stepper(name: str) -> Callable[[], None]:
        weights, remaining = list(models[name].train().parameters()), iter(batches)
        optimizer = torch.optim.Adam(weights, 8e-4, fused=True)

        def step() -> None:
            optimizer.zero_grad()
            backward[name](next(remaining))
            norm = torch.nn.utils.clip_grad_norm_(weights, 5.0)
            optimizer.step()
            norm.item()  # waits for a GPU

        return step

    return compare(**take_turns({name: stepper(name) for name in models}, rounds))


def measure_scoring(checkpoint: Path, file: Path, device: str, count: int = 1000, rounds: int = 3) -> Cell:
    model, tokenizer = load_checkpoint(checkpoint)
    sampler = _sampler(file, "exclude")
    episodes, plain = [sampler[index] for index in range(count)], PlainFewner(model.to(device), tokenizer)
    counts: Cell = {}
    calls = {
        "peer": lambda: counts.update(peer=[plain.count_spans(episode) for episode in episodes]),
        "ours": lambda: counts.update(ours=count_spans(Fewner(model), EpisodeEncoder(model, tokenizer), episodes)),
    }
    seconds = take_turns(calls, rounds)
    agreement = sum(peer == ours for peer, ours in zip(counts["peer"], counts["ours"], strict=True)) / count
    if agreement < _MIN_AGREEMENT:
        raise AssertionError(f"The two versions agree on only {agreement:.1%} of the episodes.")
    return compare(**seconds) | {"agreement": agreement}
