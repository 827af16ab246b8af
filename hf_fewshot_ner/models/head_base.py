"""What every head provides. A head owns its adaptation and its limits, so nothing else asks which one it is."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, Self, TypeVar

import torch
from torch import Tensor, nn
from transformers import initialization as init

from .configuration_fewshot_ner import FewShotNerConfig
from .crf import Transitions, constrain, negative_log_likelihood
from .head_batches import EncodedBatch
from .text_tag_ids import begins, count_tags
from .text_words import Words

# What a head computes from the words before it sees a context.
States = TypeVar("States")


@dataclass(frozen=True)
class Support:
    """One task, encoded.

    Attributes:
        batch: The labelled sentences, or None if there are none.
        mentions: How many each type has among them.
        phrases: For each type, [phrases, layers, hidden]: the features of what `Head.type_phrases` asked for.
        terms: The same for `Head.term_phrases`, for the types that have no other phrase.
    """

    batch: EncodedBatch | None
    mentions: list[int]
    phrases: list[Tensor]
    terms: list[Tensor]


@dataclass(frozen=True)
class Phrase:
    """Words for the encoder. Those in `own` are averaged, and the others are only their context."""

    words: Words
    own: slice


def averaged_phrases(phrases: Sequence[Phrase], features: Mapping[Words, Tensor]) -> Tensor:
    """Return [phrases, layers, hidden], even for no phrases. `features` has their words, and is not empty."""
    no_rows = next(iter(features.values())).detach()[:0]
    return torch.cat([no_rows, *(features[each.words][each.own].mean(0, keepdim=True) for each in phrases)])


class Head(nn.Module, Generic[States]):
    """Maps word features and a context per task to emissions. The context is an argument, never state.

    Attributes:
        default_settings: The config's values for a new head of this kind.
        can_adapt: Whether it has a context, so that it takes new types.
        reads_names: Whether a type's name or description alone is enough.
        scales_to_many_examples: Whether its context keeps gaining from thousands of sentences, as self-training needs.
        max_types: The most types in a task, or None for any number.
    """

    default_settings: ClassVar[Mapping[str, object]] = {}
    can_adapt: ClassVar[bool] = True
    reads_names: ClassVar[bool] = False
    scales_to_many_examples: ClassVar[bool] = False
    max_types: int | None = None

    def __init__(self, config: FewShotNerConfig) -> None:
        super().__init__()

    def reset_parameters(self) -> None:
        raise NotImplementedError

    def calibrate(self, batches: Iterable[EncodedBatch]) -> None:
        """Set whatever starts from the statistics of training data."""

    def prepare_untrained_use(self) -> None:
        """Set whatever training would have, for a head that is used as it is."""

    def rate_factor(self, name: str) -> float:
        """Return what the learning rate is multiplied by for the parameter of this name."""
        return 1.0

    def prepare(self, features: Tensor, is_first: Tensor) -> States:
        """Do all the work that needs no context, once. `features` is [tasks, words, layers, hidden]."""
        raise NotImplementedError

    def context_shape(self, num_types: int) -> tuple[int, ...]:
        raise NotImplementedError

    def initial_context(self, states: States, support: EncodedBatch) -> Tensor:
        raise NotImplementedError

    def step_size(self, num_types: int) -> Tensor | float:
        raise NotImplementedError

    def emissions(self, states: States, context: Tensor, num_types: int) -> Tensor:
        """Return [tasks, words, tags]."""
        raise NotImplementedError

    def transitions(self, num_types: int) -> Transitions:
        raise NotImplementedError

    def entity_likeness(self, features: Tensor) -> Tensor:
        """Return how much each word looks like an entity of any type: [words, layers, hidden] -> [words]."""
        return features.new_ones(len(features))

    def loss(
        self, states: States, batch: EncodedBatch, context: Tensor, transitions: Transitions, miss_margin: float = 0.0
    ) -> Tensor:
        """Return the sum over tasks of each one's mean loss per sentence."""
        emissions = self.emissions(states, context, batch.num_types)
        if miss_margin:
            # Doubt about an entity's type splits its probability, and the best path then takes `O`. This offsets that.
            outside_bonus = miss_margin * begins(batch.labels)[..., None]
            emissions = emissions + nn.functional.pad(outside_bonus, (0, emissions.shape[-1] - 1))
        losses = negative_log_likelihood(batch.by_sentence(emissions), batch.crf_labels, batch.mask, transitions)
        return (losses * batch.weights).sum()

    def descend(
        self, states: States, support: EncodedBatch, context: Tensor, *, steps: int, is_second_order: bool
    ) -> Tensor:
        """Fit one context per task by gradient descent on its support set (FEWNER, eq. 5)."""
        transitions = self.transitions(support.num_types)
        step_size = self.step_size(support.num_types)
        for _ in range(steps):
            with torch.enable_grad():
                if not context.requires_grad:
                    context = context.detach().requires_grad_()
                loss = self.loss(states, support, context, transitions)
                # A task's loss depends on its own context alone, so the gradient of the sum holds each task's.
                (gradient,) = torch.autograd.grad(loss, context, create_graph=is_second_order)
            context = context - step_size * gradient
        return context

    def check_task(self, mentions: Mapping[str, int], *, without: Collection[str] = ()) -> None:
        """Raise `ValueError` unless this head can take these types, with these numbers of labelled mentions.

        Args:
            without: Types that it need not learn.
        """
        if not self.can_adapt:
            raise ValueError(
                "This tagger's head has fixed types, so it cannot adapt. Train on new examples with "
                "`hf-fewshot-ner fit`, or adapt a starter."
            )
        if self.max_types is not None and len(mentions) > self.max_types:
            raise ValueError(
                f"This checkpoint's head has {self.max_types} slots, and the task has {len(mentions)} types. "
                "A starter takes any number."
            )
        unlabelled = [name for name, count in mentions.items() if not count and name not in without]
        if unlabelled and not self.reads_names:
            raise ValueError(
                f"The type {unlabelled[0]!r} has no example, and this checkpoint cannot tag from a name alone. "
                "Label a mention of it, or adapt a starter."
            )

    def type_phrases(self, name: str, description: str, config: FewShotNerConfig) -> list[Phrase]:
        """Return what the encoder should read of a type, for `fit_context`."""
        return []

    def term_phrases(self, terms: Sequence[str]) -> list[Phrase]:
        """Return what the encoder should read of a type's list of terms, for `fit_context`."""
        return []

    def for_task(self, support: Support, config: FewShotNerConfig) -> Self:
        """Return the head that a tagger for this task uses: this one, or a copy."""
        return self

    def fit_context(self, support: Support, config: FewShotNerConfig, steps: int | None) -> Tensor:
        """Return the context [1, ...] for a user's task."""
        assert support.batch is not None
        states = self.prepare(support.batch.features, support.batch.is_first)
        start = self.initial_context(states, support.batch)
        if steps is None:
            steps = config.eval_inner_steps
        return self.descend(states, support.batch, start, steps=steps, is_second_order=False)


class FreeTransitions(nn.Module):
    """A transition score of its own for each pair of tags."""

    def add_transitions(self, num_types: int) -> None:
        num_tags = count_tags(num_types)
        self.start_transitions = nn.Parameter(torch.empty(num_tags))
        self.between_transitions = nn.Parameter(torch.empty(num_tags, num_tags))
        self.end_transitions = nn.Parameter(torch.empty(num_tags))

    def reset_transitions(self) -> None:
        for scores in (self.start_transitions, self.between_transitions, self.end_transitions):
            init.zeros_(scores)

    def transitions(self, num_types: int) -> Transitions:
        used = slice(count_tags(num_types))
        scores = self.start_transitions[used], self.between_transitions[used, used], self.end_transitions[used]
        return constrain(Transitions(*scores))
