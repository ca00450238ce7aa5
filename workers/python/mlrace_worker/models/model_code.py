"""How a recipe loads a model and calls it."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable, NamedTuple, Sequence


class ModelCode(NamedTuple):
    """Python text, which may use the framework, NumPy as `np`, and the functions in `calls`."""

    load: str  # Statements that make `model` from the folder `path`.
    output: str  # Statements that return the step's one output, from `model` and `inputs`.
    calls: Sequence[Any] = ()
    input_names: Sequence[str] | None = None  # Those that the model takes; None for all.
    # For Keras: an expression for what the model takes, from the dict `arrays`.
    arranged: str = "arrays"
    # If the framework cannot read the checkpoint: saves it as `load` finds it at `converted`.
    convert: Callable[[Path], object] | None = None
