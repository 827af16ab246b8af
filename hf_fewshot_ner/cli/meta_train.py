"""Read the flags and config files of a meta-training run."""

from collections.abc import Sequence
from pathlib import Path

from ..baselines.registry import METHODS, find_method
from ..data.episodes.settings import EpisodeSettings
from ..data.report import InputError
from ..training.arguments import MethodArguments, MixtureArguments, ModelArguments, RunArguments
from ..training.method import Fewner
from ..training.settings import MetaTrainingSettings
from .recipe_flags import parse_arguments

_GROUPS = (EpisodeSettings, ModelArguments, RunArguments, MethodArguments, MixtureArguments)


def parse_run(argv: Sequence[str], description: str | None = None) -> MetaTrainingSettings:
    """The method's own defaults give way to config files and flags."""
    name = MetaTrainingSettings(*parse_arguments(_GROUPS, argv, description)).method.method
    method_class = find_method(name)
    defaults = dict(method_class.defaults)
    if method_class is not Fewner:
        defaults.setdefault("output_dir", f"outputs/{Path(name).stem}")
    settings = MetaTrainingSettings(*parse_arguments(_GROUPS, argv, description, defaults))
    settings.method_class = method_class

    given = [flag for flag, value in vars(settings.method).items() if value is not None and flag != "method"]
    unused = [flag for flag in given if flag not in method_class.defaults]
    if name in METHODS and unused:
        raise InputError(f"The method {name} has no use for {unused[0]}.")
    if settings.mixture.mixture_file and (method_class is not Fewner or settings.data.train_file):
        raise InputError("A mixture_file names its own files, and is for the method fewner.")
    return settings
