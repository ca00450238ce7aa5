"""A model in Keras 2 or 3, as the adapter calls it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, Callable, Mapping

import keras
import numpy as np

from ..errors import UnsupportedError

IS_KERAS_2: bool = keras.__version__.startswith("2.")


class KerasModel(ABC):
    """A functional model with its weights loaded. Its feature maps have their channels last."""

    def __init__(self, backbone: Any) -> None:
        self.backbone = backbone

    @abstractmethod
    def to_inputs(self, arrays: Mapping[str, Any]) -> Any:
        """What the backbone takes, from the NumPy arrays that the PyTorch model would."""

    def hidden_state_model(self) -> Any:
        """A new keras.Model on the backbone's layers, with the step's one output."""
        return keras.Model(self.backbone.input, self.backbone.output)

    def language_head(self) -> Callable[[Any], Any]:
        """The function from the hidden state to the logits of the next token."""
        raise UnsupportedError("this Keras model has no language head")

    def causal_lm(self) -> Any:
        """A model on the backbone that has keras-hub's `generate`."""
        raise UnsupportedError("Keras generates only with a decoder")

    def enable_lora(self, rank: int) -> None:
        """Adds LoRA's matrices to the query and value layers, and freezes all else."""
        raise UnsupportedError("this Keras model has no query and value layers to adapt")


def channels_last(array: Any) -> Any:
    return np.ascontiguousarray(np.moveaxis(array, 1, -1))


def use_policy(model: Any, policy: str) -> None:
    """A saved layer keeps the policy that it was saved with."""
    for layer in model._flatten_layers():
        layer.dtype_policy = policy


def as_model(function: Callable[[Any], Any], layers: list[Any]) -> Any:
    """A keras.Model that calls `function`, and has the weights of `layers`."""

    class Model(keras.Model):  # type: ignore[misc]
        """Subclassed, since `function` need not work on symbolic tensors."""

        def call(self, inputs: Any) -> Any:
            return function(inputs)

    model = Model()
    model.parts = layers  # Keras finds weights among attributes.
    model.built = True  # They are, and `stateless_call` would not find that out.
    return model
