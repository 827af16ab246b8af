"""Find a method by its name or its file."""

import importlib.util
import inspect
import sys
from pathlib import Path

from ..data.report import InputError
from ..training.method import Fewner, Method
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
