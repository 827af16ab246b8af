"""Training a starter: tasks from a mix of corpora, each solved from labels and again from names alone."""

import random
from dataclasses import dataclass

import torch
from accelerate import PartialState
from torch import Tensor
from transformers import PreTrainedTokenizerBase

from ..data.episodes.mixture_tasks import MixedTask, MixtureSampler
from ..models.encoder_words import WordEncoder
from ..models.head_base import averaged_phrases
from ..models.head_batches import EncodedBatch, make_batch
from ..models.head_named import NamedHead
from ..models.head_per_type import PerTypeStates
from ..models.modeling_fewshot_ner import FewShotNerForTokenClassification
from .hypernyms import HypernymTeacher, Mention
from .loop import Objective
from .processes import own_tasks
from .unmerged_encoder import UnmergedEncoder

# With labels, the names are sometimes hidden, as `T1` would be, and sometimes swapped, to mislead.
_HIDDEN_NAMES_SHARE = 0.2
_SWAPPED_NAMES_SHARE = 0.05
# A task's loss is divided by the root of its mentions, so that dense corpora count for more, but not for all.
_FEWEST_MENTIONS = 10
_LOSS_SCALE = 1 / 6
_TAUGHT_MENTIONS = 8
_CALIBRATION_TASKS = 14


@dataclass(frozen=True)
class _Lesson:
    """What the teacher says of some of a task's mentions.

    Attributes:
        places: Each mention's half, and its words in that half's row.
        probabilities: [mentions, nouns]
    """

    places: list[tuple[int, slice]]
    nouns: list[str]
    probabilities: Tensor


class StarterObjective(Objective):
    """Trains the model's head in place, and a copy of its adapter. Step s always sees the same tasks."""

    def __init__(
        self,
        model: FewShotNerForTokenClassification,
        tokenizer: PreTrainedTokenizerBase,
        sampler: MixtureSampler,
        *,
        tasks_per_step: int,
        dtype: torch.dtype | None,
        teacher: HypernymTeacher | None = None,
    ) -> None:
        super().__init__()
        assert isinstance(model.head, NamedHead)
        self.head = model.head
        self.config = model.config
        self.sampler = sampler
        self.tasks_per_step = tasks_per_step
        self.teacher = teacher
        self.unmerged = None if model.adapter is None else UnmergedEncoder(model, dtype)
        self._encode = self.unmerged.word_encoder(model, tokenizer) if self.unmerged else WordEncoder(model, tokenizer)

    @torch.no_grad()
    def calibrate(self) -> None:
        """Set what a new head takes from the first tasks, which are the same in every process."""
        batches, names = [], []
        for number in range(_CALIBRATION_TASKS):
            task = self.sampler[number]
            batch, phrases = self._encode_task(task, task.shown)
            batches.append(batch)
            names += phrases
        self.head.calibrate(batches)
        self.head.calibrate_names(batches, torch.cat(names))

    def forward(self, step: int) -> Tensor:
        # Loss scaling does not reach the inner gradients, so in half precision they would underflow.
        with torch.autocast(self.head.layer_mix.device.type, enabled=False):
            losses = [self._task_loss(number) for number in own_tasks(step, self.tasks_per_step)]
        return torch.stack(losses).sum() * PartialState().num_processes / self.tasks_per_step

    def _task_loss(self, number: int) -> Tensor:
        task = self.sampler[number]
        rng = random.Random(number)
        lesson = self._ask_teacher(task, rng)
        nouns = [(noun, "") for noun in lesson.nouns] if lesson else []
        batch, phrases = self._encode_task(task, task.shown + nouns)
        type_names, noun_names = self.head.type_directions(phrases).split([len(task.types), len(nouns)])
        states = self.head.prepare(batch.features, batch.is_first)

        loss = self._tagging_loss(states, batch, type_names, rng)
        if lesson:
            loss = loss + self._typing_loss(states, lesson, noun_names)
        return _LOSS_SCALE * loss / batch.mention_counts().sum().clamp(min=_FEWEST_MENTIONS).sqrt()

    def _tagging_loss(self, states: PerTypeStates, batch: EncodedBatch, names: Tensor, rng: random.Random) -> Tensor:
        """Tag each half after adapting to the other, and again from the names alone."""
        head, config = self.head, self.config
        start = head.context_from_both(states, batch, _as_given(names, rng)[None])
        adapted = head.descend(
            states, batch, start, steps=config.train_inner_steps, is_second_order=not config.first_order
        )
        from_other_half = adapted.flip(0)
        from_names = head.context_from_names(names[None]).expand_as(adapted)

        summed = batch.with_equal_weights()
        transitions = head.transitions(batch.num_types)
        loss = head.loss(states, summed, from_other_half, transitions, config.miss_margin)
        return loss + head.loss(states, summed, from_names, transitions, config.miss_margin)

    def _typing_loss(self, states: PerTypeStates, lesson: _Lesson, nouns: Tensor) -> Tensor:
        """Rank the nouns for each mention as the teacher does."""
        mentions = torch.stack([states.directions[half, words].mean(0) for half, words in lesson.places])
        scores = 2 * self.head.log_sharpness.exp() * mentions @ nouns.T  # as for a mention of two words
        # A mention counts for less if the teacher has most of its belief in other nouns than these.
        targets = lesson.probabilities / lesson.probabilities.sum(1, keepdim=True).sqrt()
        return -(targets * scores.log_softmax(-1)).sum()

    def _ask_teacher(self, task: MixedTask, rng: random.Random) -> _Lesson | None:
        if self.teacher is None or not task.is_english:
            return None
        found = _mentions_with_letters(task)
        if not found:
            return None
        chosen = rng.sample(found, min(_TAUGHT_MENTIONS, len(found)))
        nouns, probabilities = self.teacher([mention for mention, _ in chosen], rng)
        return _Lesson([place for _, place in chosen], nouns, probabilities)

    def _encode_task(self, task: MixedTask, shown: list[tuple[str, str]]) -> tuple[EncodedBatch, list[Tensor]]:
        """Return the two halves as a batch, and the phrases of each name and description, from one pass."""
        sentences = [sentence.encoder_words for half in task.halves for sentence in half]
        phrases = [self.head.type_phrases(name, description, self.config) for name, description in shown]
        every_words = sentences + [phrase.words for own in phrases for phrase in own]
        features = dict(zip(every_words, self._encode(every_words), strict=True))
        batch = make_batch(task.halves, [task.types] * 2, [features[words] for words in sentences])
        return batch, [averaged_phrases(own, features) for own in phrases]


def _mentions_with_letters(task: MixedTask) -> list[tuple[Mention, tuple[int, slice]]]:
    found = []
    for half, sentences in enumerate(task.halves):
        offset = 0
        for sentence in sentences:
            words = sentence.encoder_words
            for start, end, _ in sentence.word_spans():
                if any(map(str.isalpha, "".join(words[start:end]))):
                    found.append((Mention(words, start, end), (half, slice(offset + start, offset + end))))
            offset += len(words)
    return found


def _as_given(names: Tensor, rng: random.Random) -> Tensor:
    draw = rng.random()
    if draw < _HIDDEN_NAMES_SHARE:
        return torch.zeros_like(names)
    if draw < _HIDDEN_NAMES_SHARE + _SWAPPED_NAMES_SHARE:
        return names[rng.sample(range(len(names)), len(names))]
    return names
