"""Prototypical networks (Snell et al. 2017) over words."""

from torch import Tensor

from .metric import MetricMethod, Support


class ProtoNet(MetricMethod):
    """A class is the mean of its support words."""

    def similarities(self, support: Support, directions: Tensor) -> Tensor:
        weights = support.slots.to(directions.dtype)
        prototypes = (weights / weights.sum(1, keepdim=True).clamp(min=1)).mT @ support.directions
        return directions @ prototypes.mT + (1 - prototypes.square().sum(-1)[:, None]) / 2
