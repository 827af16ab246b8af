"""Choose the encoder's precision, and keep half-precision weights ready."""

import functools
import weakref

import torch
from torch import nn

from .encoder_sharing import copy_modules

PRECISIONS = ("auto", "fp32", "bf16", "fp16")

# Below this width, casting costs more than the faster products save.
_MIN_HALF_PRECISION_WIDTH = 384
_HALF_TYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}
_HALF_COPIES: weakref.WeakKeyDictionary[nn.Module, tuple[object, nn.Module]] = weakref.WeakKeyDictionary()


@functools.cache
def has_fast_bfloat16(device_type: str) -> bool:
    """Whether the hardware computes in bf16. Emulated, it is far slower than float32."""
    if device_type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    checks = ("_is_avx512_bf16_supported", "_is_amx_tile_supported")
    return device_type == "cpu" and any(getattr(torch.cpu, name, bool)() for name in checks)


def half_dtype(precision: str, device_type: str, width: int) -> torch.dtype | None:
    """Return the type for autocast, or None for float32."""
    if precision == "auto" and width >= _MIN_HALF_PRECISION_WIDTH and has_fast_bfloat16(device_type):
        return torch.bfloat16
    return _HALF_TYPES.get(precision)


def with_half_weights(encoder: nn.Module, dtype: torch.dtype) -> nn.Module:
    """Return a copy for inference whose linear layers are cast already. Autocast would cast them for every batch."""
    weights = list(encoder.parameters())
    # A fused optimiser leaves no trace on the weights, so only frozen ones can be trusted to stay as they are.
    if any(weight.requires_grad or weight.is_inference() for weight in weights):
        return encoder
    state = dtype, [(weight.data_ptr(), weight._version) for weight in weights]
    if encoder not in _HALF_COPIES or _HALF_COPIES[encoder][0] != state:
        layers = [module for module in encoder.modules() if isinstance(module, nn.Linear)]
        cast: dict[torch.Tensor, torch.Tensor] = {
            weight: weight.to(dtype) for layer in layers for weight in layer.parameters()
        }
        _HALF_COPIES[encoder] = state, copy_modules(encoder, cast)
    return _HALF_COPIES[encoder][1]
