"""Meta-train a few-shot tagger (FEWNER, Algorithm 1), a baseline or a starter. With no arguments, on a sample."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..baselines.registry import METHODS, find_method
from ..data.episodes.settings import EpisodeSettings
from ..data.report import InputError
from ..data.segments import printable
from ..models.checkpoint_facts import EpisodeScores
from ..training import meta_training
from ..training.arguments import MethodArguments, MixtureArguments, ModelArguments, RunArguments
from ..training.method import Fewner
from ..training.settings import MetaTrainingSettings
from ..training.starter_training import train_starter
from ..training.summary import describe
from .recipe_flags import as_flags, parse_arguments

_GROUPS = (EpisodeSettings, ModelArguments, RunArguments, MethodArguments, MixtureArguments)


def meta_train(*configs: str | os.PathLike[str], **settings: object) -> dict[str, EpisodeScores]:
    """Run what `hf-fewshot-ner meta-train` does. The checkpoint is saved in `output_dir`.

    Args:
        configs: YAML files, or names of those that come with the package. Each overrides the last.
        settings: The command's flags, such as `data_dir` and `max_steps`. They override the configs.

    Returns:
        The scores on each set of test episodes, as in test_results.json. A run on a mixture has none.

    Raises:
        ValueError: For an unknown or faulty setting, or faulty data.
    """
    run = parse_run([*map(str, configs), *as_flags(settings, _GROUPS, "meta_train")])
    if run.mixture.mixture_file:
        train_starter(run)
        return {}
    return meta_training.meta_train(run).scores


def main(argv: Sequence[str]) -> None:
    settings = parse_run(argv, __doc__)
    if settings.mixture.mixture_file:
        train_starter(settings)
        return
    result = meta_training.meta_train(settings)
    if result.is_main_process:
        print(printable(describe(result, settings.run.output_dir)))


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
