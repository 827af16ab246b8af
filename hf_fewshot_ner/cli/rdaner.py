"""Adapt a language model to a domain, and bootstrap a tagger (RDANER). With no arguments, on a sample."""

import os
from collections.abc import Mapping, Sequence

from ..data.segments import printable
from ..rdaner import run
from ..rdaner.arguments import DataArguments, RdanerArguments
from ..training.mlm import MlmArguments
from ..training.processes import process_group
from .recipe_flags import as_flags, parse_arguments

_GROUPS = (DataArguments, MlmArguments, RdanerArguments)


def run_rdaner(*configs: str | os.PathLike[str], **settings: object) -> Mapping[str, object]:
    """Run what `hf-fewshot-ner rdaner` does. The tagger is saved in `output_dir`.

    Args:
        configs: YAML files, or names of those that come with the package. Each overrides the last.
        settings: The command's flags, such as `train_file` and `unlabeled_file`. They override the configs.

    Returns:
        The rounds and their scores, as in test_results.json.

    Raises:
        ValueError: For an unknown or faulty setting, or faulty data.
    """
    argv = [*map(str, configs), *as_flags(settings, _GROUPS, "run_rdaner")]
    return run.run_rdaner(*parse_arguments(_GROUPS, argv)).to_dict()


def main(argv: Sequence[str]) -> None:
    with process_group():
        result = run.run_rdaner(*parse_arguments(_GROUPS, argv, __doc__))
        if result.is_main_process:
            print(printable(result.describe()))
