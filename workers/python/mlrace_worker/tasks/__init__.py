"""The tasks. base.py says what one is."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from ..messages import unsupported_choice

if TYPE_CHECKING:
    from .base import Task

# The table of tasks. Each is the class `TASK` in the module of its name.
NAMES = (
    "forward",
    "train",
    "lora",
    "generate",
    "predict",
    "classify",
)
DEFAULT = "forward"


def find(name: str) -> Task:
    """Imports only that task's module."""
    if name not in NAMES:
        raise unsupported_choice("task", name, NAMES)
    task_class: type[Task] = importlib.import_module(f"{__name__}.{name}").TASK
    return task_class(name)
