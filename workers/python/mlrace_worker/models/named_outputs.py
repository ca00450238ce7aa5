"""A model's several outputs travel through every runtime as one tensor.

It has a row for each example. mlrace parts them again before it compares or reads them.
"""

from __future__ import annotations

import dataclasses
from typing import Any, Mapping, NamedTuple


class NamedOutput(NamedTuple):
    """One of them, in their order."""

    name: str
    shape: tuple[int, ...]  # After the batch. One extent may be -1, for the sequence.


def by_name(outputs: Any, prefix: str = "") -> dict[str, Any]:
    """The tensors in a dict, a dataclass or a tuple. Nested ones are named by their path."""
    if hasattr(outputs, "shape"):
        return {prefix or "output_0": outputs}
    items: list[tuple[Any, Any]] = []
    if isinstance(outputs, Mapping):
        items = list(outputs.items())
    elif dataclasses.is_dataclass(outputs):
        items = [(one.name, getattr(outputs, one.name)) for one in dataclasses.fields(outputs)]
    elif isinstance(outputs, (tuple, list)):
        numbered = (index if prefix else f"output_{index}" for index in range(len(outputs)))
        items = list(zip(getattr(outputs, "_fields", numbered), outputs))
    found: dict[str, Any] = {}
    for name, value in items:
        found.update(by_name(value, f"{prefix}.{name}" if prefix else str(name)))
    return found


def has_rows(named: Mapping[str, Any], batch: int) -> bool:
    return all(len(one.shape) > 0 and one.shape[0] == batch for one in named.values())
