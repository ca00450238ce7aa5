"""The head of a model that reads arrays as they are, with no processor."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Sequence

import numpy as np

from ..data.columns import Wanted
from ..data.preprocessor import Encoded, ModelInput, Preprocessor
from ..errors import InputError
from .head import AnswerKind, Head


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


def head_of_arrays(inputs: dict[str, ModelInput], width: int | None) -> Head:
    """`width` is that of a lone output with two axes. Only labels can make classes of it."""
    if width == 1:
        return Head("scoring", AnswerKind.SCORE, Arrays(inputs))
    return Head(
        "a model of arrays", AnswerKind.OUTPUTS, Arrays(inputs), [*map(str, range(width or 0))]
    )
