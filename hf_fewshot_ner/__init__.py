"""Named entity recognition from a few labels, on the Hugging Face stack."""

import importlib
from typing import TYPE_CHECKING

__version__ = "0.3.0"

# Exports are lazy, so that `--help` and `convert` never import torch.
_MODULES = {
    "Entity": "models.text_example",
    "EpisodeBuilder": "data.episodes.builder",
    "Example": "models.text_example",
    "FewShotNerConfig": "models.configuration_fewshot_ner",
    "FewShotNerForTokenClassification": "models.modeling_fewshot_ner",
    "InputError": "data.report",
    "Method": "training.method",
    "NerMetric": "evaluation.metric",
    "NerPipeline": "models.pipeline_ner",
    "OnnxNerPipeline": "backends.onnx_pipeline",
    "ReadOptions": "data.options",
    "Scores": "evaluation.scoring",
    "TaggedEntity": "models.text_example",
    "Tasks": "training.episode_features",
    "cross_validate": "evaluation.cross_validation",
    "distill": "workflows.distilling",
    "evaluate_tagger": "evaluation.scoring",
    "export_onnx": "backends.onnx_export",
    "fit": "workflows.fitting",
    "meta_train": "cli.meta_train",
    "read_examples": "data.reading",
    "run_rdaner": "cli.rdaner",
    "suggest": "workflows.suggesting",
}
__all__ = [
    "Entity",
    "EpisodeBuilder",
    "Example",
    "FewShotNerConfig",
    "FewShotNerForTokenClassification",
    "InputError",
    "Method",
    "NerMetric",
    "NerPipeline",
    "OnnxNerPipeline",
    "ReadOptions",
    "Scores",
    "TaggedEntity",
    "Tasks",
    "cross_validate",
    "distill",
    "evaluate_tagger",
    "export_onnx",
    "fit",
    "meta_train",
    "read_examples",
    "run_rdaner",
    "suggest",
]

if TYPE_CHECKING:
    from .backends.onnx_export import export_onnx
    from .backends.onnx_pipeline import OnnxNerPipeline
    from .cli.meta_train import meta_train
    from .cli.rdaner import run_rdaner
    from .data.episodes.builder import EpisodeBuilder
    from .data.options import ReadOptions
    from .data.reading import read_examples
    from .data.report import InputError
    from .evaluation.cross_validation import cross_validate
    from .evaluation.metric import NerMetric
    from .evaluation.scoring import Scores, evaluate_tagger
    from .models.configuration_fewshot_ner import FewShotNerConfig
    from .models.modeling_fewshot_ner import FewShotNerForTokenClassification
    from .models.pipeline_ner import NerPipeline
    from .models.text_example import Entity, Example, TaggedEntity
    from .training.episode_features import Tasks
    from .training.method import Method
    from .workflows.distilling import distill
    from .workflows.fitting import fit
    from .workflows.suggesting import suggest


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
