"""The user's own module, called as their own code would call it."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Any, Mapping, Sequence

import numpy as np
import torch

from ...library_calls.base import LibraryCall, RawExample

if TYPE_CHECKING:
    from .definition import Definition


class OwnModule(LibraryCall):
    name = "the module itself"

    def __init__(self, model: Any, definition: Definition) -> None:
        self._model, self._definition = model, definition
        if not hasattr(model, "trainable_variables"):
            model.to("cpu").float().eval()

    def own_examples(self, folder: Path) -> list[RawExample]:
        arrays = self._definition.arrays(4, 16)
        rows = ({name: array[row] for name, array in arrays.items()} for row in range(4))
        return [RawExample("a row of the model's own inputs", arrays=row) for row in rows]

    def answer(self, examples: Sequence[RawExample], batch: int) -> list[dict[str, Any]]:
        shapes = {tuple(array.shape for array in one.arrays.values()) for one in examples}
        batch = batch if len(shapes) == 1 else 1
        answers = []
        for first in range(0, len(examples), batch):
            some = examples[first : first + batch]
            inputs = {
                name: torch.tensor(np.stack([one.arrays[name] for one in some]))
                for name in some[0].arrays
            }
            outputs = self._definition.call(self._model, inputs)
            answers += [_answer_in(outputs, row) for row in range(len(some))]
        return answers


def _answer_in(outputs: Any, row: int) -> dict[str, Any]:
    if isinstance(outputs, torch.Tensor):
        # A bundle has the channels of a Keras model's feature map first.
        return {"outputs": outputs[row].flatten().tolist()} if outputs.ndim < 4 else {}
    if dataclasses.is_dataclass(outputs):
        outputs = vars(outputs)
    elif hasattr(outputs, "_asdict"):
        outputs = outputs._asdict()
    elif not isinstance(outputs, Mapping):
        outputs = {f"output_{index}": one for index, one in enumerate(outputs)}
    tensors = {name: one for name, one in outputs.items() if isinstance(one, torch.Tensor)}
    return {"named_outputs": {name: one[row].float().tolist() for name, one in tensors.items()}}
