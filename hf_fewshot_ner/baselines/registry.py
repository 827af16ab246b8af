"""Find a method by its name or its file, and read the flags of a run with it."""

import importlib.util
import inspect
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..data.episode_settings import EpisodeSettings
from ..data.report import InputError
from ..training.arguments import MethodArguments, ModelArguments, RunArguments
from ..training.method import Fewner, Method
from ..training.parsing import parse_arguments
from .finetune import FineTune, LmCrf
from .maml import Maml
from .nearest_neighbour import NnShot, StructShot
from .protonet import ProtoNet
from .snail import Snail

METHODS: dict[str, type[Method]] = {
    "fewner": Fewner,
    "finetune": FineTune,
    "protonet": ProtoNet,
    "snail": Snail,
    "maml": Maml,
    "lm_crf": LmCrf,
    "nnshot": NnShot,
    "structshot": StructShot,
}


def find_method(name: str) -> type[Method]:
    if name in METHODS:
        return METHODS[name]
    path = Path(name)
    spec = importlib.util.spec_from_file_location(f"hf_fewshot_ner_method_{path.stem}", path)
    if not (path.is_file() and spec and spec.loader):
        raise InputError(
            f"Unknown method {name!r}. Choose from {', '.join(METHODS)}, or name a .py file. "
            "FEWNER's heads are chosen by --head."
        )
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    classes = [each for _, each in inspect.getmembers(module, inspect.isclass) if each.__module__ == spec.name]
    if len(found := [each for each in classes if issubclass(each, Method)]) != 1:
        raise InputError(f"{path} must define one subclass of hf_fewshot_ner.Method, and defines {len(found)}.")
    return found[0]


def parse_run(argv: Sequence[str], description: str | None = None) -> tuple[Any, ...]:
    """Return the arguments of `meta_train`. The method's own defaults give way to config files and flags."""
    groups = [EpisodeSettings, ModelArguments, RunArguments, MethodArguments]
    name = parse_arguments(groups, argv, description)[-1].method
    method = find_method(name)
    folder = {} if method is Fewner else {"output_dir": f"outputs/{Path(name).stem}"}
    parsed = parse_arguments(groups, argv, description, {**folder, **method.defaults})
    given = [flag for flag, value in vars(parsed[-1]).items() if value is not None and flag != "method"]
    if name in METHODS and (unused := [flag for flag in given if flag not in method.defaults]):
        raise InputError(f"The method {name} has no use for {unused[0]}.")
    return *parsed, method
