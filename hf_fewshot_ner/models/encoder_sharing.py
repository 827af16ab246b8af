"""Copy an encoder without copying its weights, and let thin checkpoints share one."""

import copy
import weakref
from collections.abc import Callable, Hashable, Mapping
from typing import TypeVar

from torch import Tensor, nn

from .encoder_loading import weight_digest

Module = TypeVar("Module", bound=nn.Module)

# An encoder is shared for as long as any tagger uses it.
_SHARED: weakref.WeakValueDictionary[Hashable, nn.Module] = weakref.WeakValueDictionary()
_DIGESTS: weakref.WeakKeyDictionary[nn.Module, str] = weakref.WeakKeyDictionary()


def shared_encoder(key: Hashable, load: Callable[[], tuple[nn.Module, str]]) -> nn.Module:
    """Return the encoder that was loaded for this key, unless it has changed since. `load` also gives its digest."""
    encoder = _SHARED.get(key)
    if encoder is None or weight_digest(encoder.parameters()) != _DIGESTS[encoder]:
        encoder, digest = load()
        _SHARED[key] = encoder
        _DIGESTS[encoder] = digest
    return encoder


def copy_modules(module: Module, new_weights: Mapping[Tensor, Tensor] | None = None) -> Module:
    """Return a copy that shares every weight but those in `new_weights`, which maps old ones to frozen new ones."""
    replacements = {id(tensor): tensor for tensor in [*module.parameters(), *module.buffers()]}
    for old, new in (new_weights or {}).items():
        replacements[id(old)] = nn.Parameter(new, requires_grad=False)
    return copy.deepcopy(module, replacements)


def without_capturing_hooks(encoder: Module) -> Module:
    """transformers reads hidden states through local functions, which cannot be pickled. It puts them back on use."""
    encoder = copy_modules(encoder)
    for module in encoder.modules():
        vars(module).pop("_output_capturing_hooks_installed", None)
        for key, hook in list(module._forward_hooks.items()):
            if getattr(hook, "__module__", "").startswith("transformers."):
                del module._forward_hooks[key]
    return encoder
