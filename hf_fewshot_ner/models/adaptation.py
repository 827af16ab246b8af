"""Fit a context to a user's examples. θ is never changed."""

import copy
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from .batches import EncodedBatch, encoder_words, make_batch
from .crf import Transitions, negative_log_likelihood
from .encoding import WordEncoder
from .example import Example, as_examples, entity_types
from .sentences import labelled_sentences, sentence_digest

_SOLVER_STEPS = 40
_MAX_SCORES_PER_GROUP = 500_000
_NAME_TEMPLATE = (" It", " is", " about", " the"), (" .",)


@dataclass(frozen=True)
class Support:
    """Labelled sentences, their features, and the features of the types' names."""

    sentences: list[Example]
    features: list[Tensor]
    name_features: dict[str, Tensor]


def checked_sentences(examples: Iterable[Any]) -> list[Example]:
    sentences = labelled_sentences(as_examples(examples, "adapt"))
    if not entity_types(sentences):
        raise ValueError(
            "The examples hold no entity, so there is nothing to learn. Label at least one mention of each type."
        )
    # In a fixed order, even the rounding is the same however the examples came.
    return sorted(sentences, key=lambda sentence: (sentence.text, sentence.entities, sentence.unlabelled))


@torch.no_grad()
def encode_support(encoder: WordEncoder, sentences: list[Example]) -> Support:
    config = encoder.model.config
    types = entity_types(sentences)
    if config.head == "linear":
        raise ValueError(
            "This tagger has a `linear` head, whose types are fixed, so it cannot adapt. Train on new examples with "
            "`hf-fewshot-ner fit`, or adapt the starter checkpoint."
        )
    if config.head != "per_type" and len(types) > config.num_slots:
        raise ValueError(
            f"This checkpoint's `{config.head}` head has {config.num_slots} slots, and the examples have {len(types)} "
            "types. A `per_type` checkpoint, such as the starter, takes any number."
        )
    names = {name: words for name in types if config.type_name_weight and (words := name_words(name))}
    before, after = _NAME_TEMPLATE
    features = encoder([*map(encoder_words, sentences), *((*before, *words, *after) for words in names.values())])
    name_features = {
        name: encoded[len(before) : -len(after)].mean(0)
        for name, encoded in zip(names, features[len(sentences) :], strict=True)
    }
    return Support(sentences, features[: len(sentences)], name_features)


def name_words(name: str) -> list[str]:
    """Return "cell line" for CellLine or CELL_LINE, and nothing for a code such as T1."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    is_code = all(len(word) < 3 and word.isascii() for word in words)
    return [] if is_code else [" " + word.lower() for word in words]


def fit_tagger(model: Any, support: Support, *, steps: int | None = None) -> Any:
    """Return a new tagger that shares the model's weights."""
    types = entity_types(support.sentences)
    mentions = Counter(entity.type for sentence in support.sentences for entity in sentence.entities)
    # Callers may have switched gradients off either way, and tensors made in inference mode cannot join a graph.
    with torch.inference_mode(False), torch.no_grad():
        batch = make_batch([support.sentences], [types], support.features)
        batch = replace(batch, features=batch.features.to(next(model.head.parameters())))
        head = model.head
        if model.config.calibrate_on_support:
            head = copy.deepcopy(head)
            head.standardize(batch.features[0])
        if model.config.head == "per_type":
            states = head.prepare(batch.features, batch.is_first)
            context = head.initial_context(states, batch)
            if support.name_features:
                absent = torch.zeros_like(batch.features[0, 0])
                names = torch.stack([support.name_features.get(name, absent) for name in types]).to(absent)
                weights = [
                    model.config.type_name_weight * (name in support.name_features) / mentions[name] ** 0.5
                    for name in types
                ]
                context = head.add_names(context, names, absent.new_tensor(weights))
            context = _most_probable_context(
                head,
                states,
                batch,
                context,
                model.config.context_prior_variance,
                _SOLVER_STEPS if steps is None else steps,
            )
        else:
            context = model.adapt_context(batch, steps=model.config.eval_inner_steps if steps is None else steps)
    if not context.isfinite().all():
        raise FloatingPointError(
            "Adaptation gave values that are not finite. The checkpoint is damaged, "
            "or its encoder overflows at this precision."
        )
    tagger = model.with_context(types, context, head)
    # The calibration and the stages were those of another context.
    facts = {name: value for name, value in (model.config.card or {}).items() if name != "training"}
    tagger.config.card = facts | {"adaptation": {"sentences": len(support.sentences), "mentions": dict(mentions)}}
    tagger.config.score_calibration = None
    tagger.config.sentence_digests = sorted({sentence_digest(sentence.text) for sentence in support.sentences})
    return tagger


def _most_probable_context(
    head: Any, states: Any, batch: EncodedBatch, start: Tensor, variance: float, steps: int
) -> Tensor:
    """Minimise the summed loss under a Gaussian prior around `start`.

    A few inner steps keep the context near its start, and the prior does the same. But more examples outweigh a prior,
    and no length of sentence can make the solver diverge.
    """
    if not steps:
        return start
    step_sizes = head.step_size(batch.num_types)
    spread = (variance * step_sizes / step_sizes[-1]).sqrt()
    transitions = Transitions(*(scores.detach() for scores in head.transitions(batch.num_types)))
    groups = list(batch.in_groups(_MAX_SCORES_PER_GROUP // len(transitions.start)))
    offset = torch.zeros_like(start, requires_grad=True)

    def objective() -> Tensor:
        emissions = head.emissions(states, start + spread * offset, batch.num_types).contiguous()
        scores = emissions.detach().requires_grad_()
        total = offset.detach().square().sum() / 2
        for group in groups:  # one group's graph at a time, so that many examples fit in memory
            loss = negative_log_likelihood(group.by_sentence(scores), group.crf_labels, group.mask, transitions).sum()
            loss.backward()
            total = total + loss.detach()
        (gradient,) = torch.autograd.grad(emissions, offset, scores.grad)
        offset.grad = (gradient + offset.detach()).contiguous()
        return total

    torch.optim.LBFGS([offset], max_iter=steps, history_size=10, line_search_fn="strong_wolfe").step(objective)
    return start + spread * offset.detach()
