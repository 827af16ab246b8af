"""The one use of `Any`. Imports no torch."""

from typing import Any, TypeAlias  # noqa: TID251

# What passes to or from an untyped signature of transformers, such as its `**kwargs`.
Forwarded: TypeAlias = Any
