"""All that a meta-training run is given."""

from dataclasses import dataclass, field

from ..data.episodes.settings import EpisodeSettings
from .arguments import MethodArguments, MixtureArguments, ModelArguments, RunArguments
from .method import Fewner, Method


@dataclass
class MetaTrainingSettings:
    data: EpisodeSettings
    model: ModelArguments
    run: RunArguments
    method: MethodArguments = field(default_factory=MethodArguments)
    mixture: MixtureArguments = field(default_factory=MixtureArguments)
    method_class: type[Method] = Fewner
