"""Takes an own model with a row of logits for each example to be a classifier."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Sequence

import numpy as np

from ...data.columns import Wanted
from ...data.preprocessor import Encoded, ModelInput, Preprocessor
from ...errors import InputError, UnsupportedError
from ...models.head import AnswerKind, Head
from .definition import EXAMPLE, Definition
from .describe import output_for


class Arrays(Preprocessor):
    """The data holds the model's very inputs, a column for each."""

    def __init__(self, inputs: dict[str, ModelInput]) -> None:
        self._inputs = inputs

    def inputs(self) -> dict[str, ModelInput]:
        return self._inputs

    def columns(self) -> Wanted:
        usual = [("x",), ("input",), ("inputs",), ("image",), ("images",)]
        return Wanted(
            [*(usual * (len(self._inputs) == 1)), [*self._inputs]], ("label", "labels", "y")
        )

    def encode(self, cells: Sequence[Any], folder: Path, has_label: bool) -> Encoded:
        if len(cells) != len(self._inputs):
            raise InputError(f"the model takes {', '.join(self._inputs)}; give a column for each")
        arrays = dict(zip(self._inputs, map(np.asarray, cells)))
        for name, array in arrays.items():
            self._inputs[name].require_fit(name, array)
        return Encoded(arrays)


def describe(definition: Definition, model: Any) -> Head:
    arrays = definition.arrays(*EXAMPLE)
    shape = output_for(arrays, model).shape
    axes = definition.free_axes()
    has_rows = all(own.get(0) == "batch" and arrays[name].ndim > 1 for name, own in axes.items())
    if not has_rows or len(shape) != 2 or shape[0] != EXAMPLE[0]:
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
    if shape[1] == 1:
        return Head("scoring", AnswerKind.SCORE, Arrays(inputs))
    return Head("classification", AnswerKind.CLASS, Arrays(inputs), [*map(str, range(shape[1]))])
