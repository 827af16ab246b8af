"""Training on episodes, as an objective for the loop."""

from accelerate import PartialState
from torch import Tensor

from ..data.episodes import Episode, EpisodeSampler
from ..evaluation.features import EpisodeEncoder
from .loop import Objective
from .method import Method


class EpisodeObjective(Objective):
    """The method's mean loss. Step s always sees the same episodes, however many processes share them."""

    def __init__(self, method: Method, encode: EpisodeEncoder, sampler: EpisodeSampler, tasks_per_step: int) -> None:
        super().__init__()
        self.model = method.model  # registered first, since a saved state names its weights "model.…"
        self.method, self.encode, self.sampler, self.tasks_per_step = method, encode, sampler, tasks_per_step
        state = PartialState()
        self.rank, self.world_size = state.process_index, state.num_processes
        if tasks_per_step < self.world_size:
            raise ValueError(
                f"tasks_per_step is {tasks_per_step}, "
                f"which leaves some of the {self.world_size} processes without a task."
            )

    def episodes(self, step: int) -> list[Episode]:
        return [
            self.sampler[step * self.tasks_per_step + task]
            for task in range(self.rank, self.tasks_per_step, self.world_size)
        ]

    def forward(self, step: int) -> Tensor:
        episodes = self.episodes(step)
        loss = self.method.loss(*self.encode.tasks(episodes))
        return loss * len(episodes) * self.world_size / self.tasks_per_step

    def catch_up(self, step: int) -> None:
        # The rounding of a sentence's features depends on the batch in which it was first encoded.
        for earlier in range(step):
            if self.encode.has_room:
                support, query = self.encode.tasks(self.episodes(earlier))
                self.encode.features(support.words + query.words)
