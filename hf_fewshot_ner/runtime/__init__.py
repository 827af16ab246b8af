"""Tag with an export, on onnxruntime, tokenizers and numpy. Nothing here imports torch or transformers."""

from .tagger import Tagger

__all__ = ["Tagger"]
