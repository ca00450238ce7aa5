"""An own Keras model, on whichever backend the adapter has chosen."""

from __future__ import annotations

from typing import Any, Mapping

import keras

from ...errors import UnsupportedError
from ...models.keras_model import KerasModel, as_model, use_policy
from ...models.named_outputs import by_name
from ...precision import Precision
from .definition import Definition, is_keras


class OwnKerasModel(KerasModel):
    """It takes its inputs as they are, since they were made for it."""

    def __init__(
        self, model: Any, definition: Definition, precision: Precision, by_rows: bool
    ) -> None:
        if not is_keras(model):
            raise UnsupportedError("Keras cannot run a torch.nn.Module")
        if precision.is_mixed:
            use_policy(model, precision.keras_policy)
        elif precision.weight_dtype not in ("float32", model.variable_dtype):
            raise UnsupportedError(f"its weights are saved in fp32; try mixed-{precision.value}")
        super().__init__(model)
        self._definition = definition
        self._by_rows = by_rows

    def to_inputs(self, arrays: Mapping[str, Any]) -> Any:
        own = {
            name: array.astype("int32") if array.dtype.kind == "i" else array.copy()
            for name, array in arrays.items()
        }
        return self._definition.as_keras_takes(own)

    def hidden_state_model(self) -> Any:
        def call(inputs: Any) -> Any:
            # No dropout, as in every stack.
            return as_one(self.backbone(inputs, training=False), self._by_rows)

        return as_model(call, [self.backbone])


def as_one(outputs: Any, by_rows: bool) -> Any:
    """Joins a model's outputs into one tensor, if it has several."""
    tensors = list(by_name(outputs).values())
    if by_rows:
        rows = (keras.ops.reshape(one, (keras.ops.shape(one)[0], -1)) for one in tensors)
        return keras.ops.concatenate([keras.ops.cast(one, "float32") for one in rows], 1)
    if len(tensors) == 1:
        return tensors[0]
    return keras.ops.concatenate([keras.ops.ravel(one) for one in tensors])
