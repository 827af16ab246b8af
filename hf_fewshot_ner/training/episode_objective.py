"""Training on episodes, as an objective for the loop."""

from accelerate import PartialState
from torch import Tensor

from ..data.episodes.sampler import Episode, EpisodeSampler
from .episode_features import EpisodeEncoder
from .loop import Objective
from .method import Method
from .processes import own_tasks


class EpisodeObjective(Objective):
    """The method's mean loss. Step s always sees the same episodes, however many processes share them."""

    def __init__(self, method: Method, encode: EpisodeEncoder, sampler: EpisodeSampler, tasks_per_step: int) -> None:
        super().__init__()
        self.model = method.model  # registered first, since a saved state names its weights "model.…"
        self.method = method
        self.encode = encode
        self.sampler = sampler
        self.tasks_per_step = tasks_per_step

    def episodes(self, step: int) -> list[Episode]:
        return [self.sampler[number] for number in own_tasks(step, self.tasks_per_step)]

    def forward(self, step: int) -> Tensor:
        episodes = self.episodes(step)
        loss = self.method.loss(*self.encode.tasks(episodes))
        return loss * len(episodes) * PartialState().num_processes / self.tasks_per_step

    def catch_up(self, step: int) -> None:
        # The rounding of a sentence's features depends on the batch in which it was first encoded.
        for earlier in range(step):
            if self.encode.has_room:
                support, query = self.encode.tasks(self.episodes(earlier))
                self.encode.features(support.words + query.words)
