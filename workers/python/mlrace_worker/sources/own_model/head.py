"""The head of an own model that takes and gives a row for each example."""

from __future__ import annotations

from typing import Any

from ...data.preprocessor import ModelInput
from ...errors import UnsupportedError
from ...models.array_head import head_of_arrays
from ...models.head import Head
from .definition import EXAMPLE, Definition
from .describe import output_for


def describe(definition: Definition, model: Any, has_names: bool) -> Head:
    arrays = definition.arrays(*EXAMPLE)
    shape = output_for(arrays, model).shape
    axes = definition.free_axes()
    has_rows = all(own.get(0) == "batch" and arrays[name].ndim > 1 for name, own in axes.items())
    if not has_rows or len(shape) < 2 or shape[0] != EXAMPLE[0]:
        raise UnsupportedError(
            "it does not take and give a row for each example, so its answers cannot be read; "
            "without --data, mlrace runs it whole on its own inputs"
        )
    inputs = {
        name: ModelInput(
            array.shape[1:],
            tuple(axis - 1 for axis in axes[name] if axis),
            "noise" if array.dtype.kind == "f" else "zeros",
        )
        for name, array in arrays.items()
    }
    return head_of_arrays(inputs, shape[1] if len(shape) == 2 and not has_names else None)
