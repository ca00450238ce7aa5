"""The Python stacks. The catalogue's `adapter = "NAME"` is the class `ADAPTER` in NAME here.

base.py says what an adapter is, and model_adapter.py which primitives it offers to the tasks.
"""

from __future__ import annotations

import importlib
import importlib.util

from ..errors import UnsupportedError
from .base import Adapter


def find(name: str) -> type[Adapter]:
    """Imports the adapter's module, but not yet its framework."""
    module = f"{__name__}.{name}"
    adapter_class: type[Adapter] | None = None
    if importlib.util.find_spec(module) is not None:
        adapter_class = getattr(importlib.import_module(module), "ADAPTER", None)
    if adapter_class is None:
        raise UnsupportedError(f"the Python worker has no adapter named {name}")
    return adapter_class
