"""Copies a PyTorch checkpoint's weights into Keras layers."""

from __future__ import annotations

import contextlib
import math
from typing import Any, Callable, Iterable, Iterator, Mapping, Tuple

import keras

from ..errors import InputError

Weights = Mapping[str, Any]
# Pairs of a layer and the name of its module in the checkpoint, or of a variable and its values.
WeightMap = Iterable[Tuple[Any, Any]]

# A Keras layer's attributes, with PyTorch's names for the same weights.
_TORCH_NAMES = {
    "embeddings": "weight",
    "position_embeddings": "weight",
    "gamma": "weight",
    "weight": "weight",
    "bias": "bias",
    "beta": "bias",
    "moving_mean": "running_mean",
    "moving_variance": "running_var",
}


def build_and_load(build: Callable[[], tuple[Any, WeightMap]], weights: Weights) -> Any:
    """Returns the model that `build` makes, with its weights filled in by the map beside it."""
    try:
        with _zero_initializers():
            model, weight_map = build()
        for target, source in weight_map:
            if isinstance(source, str):
                _load_layer(target, source, weights)
            else:
                assign(target, source)
    except KeyError as error:
        raise InputError(
            f"the checkpoint or its config lacks {error}, which Keras needs"
        ) from error
    return model


def assign(variable: Any, array: Any) -> None:
    """Reshapes the array to the variable, since Keras gives attention's heads an axis."""
    if array.size != math.prod(variable.shape):
        raise InputError(f"the checkpoint's shape for {variable.name} contradicts config.json")
    dtype = getattr(variable.dtype, "name", variable.dtype)
    variable.assign(array.reshape(variable.shape).astype(dtype, copy=False))


def _load_layer(layer: Any, module: str, weights: Weights) -> None:
    layer.checkpoint_module = module  # For `mlrace explain`.
    if hasattr(layer, "kernel"):  # From [out, in, *window] to [*window, in, out].
        array = weights[f"{module}.weight"]
        assign(layer.kernel, array.transpose(*range(2, array.ndim), 1, 0))
    for attribute, name in _TORCH_NAMES.items():
        if getattr(layer, attribute, None) is not None:
            assign(getattr(layer, attribute), weights[f"{module}.{name}"])


@contextlib.contextmanager
def _zero_initializers() -> Iterator[None]:
    """Drawing weights that the checkpoint then replaces takes up to a minute."""
    initializers = keras.initializers
    random_ones = (
        initializers.VarianceScaling,
        initializers.RandomNormal,
        initializers.RandomUniform,
        initializers.TruncatedNormal,
    )
    originals = {initializer: initializer.__call__ for initializer in random_ones}
    for initializer in random_ones:
        initializer.__call__ = initializers.Zeros.__call__
    try:
        yield
    finally:
        for initializer, original in originals.items():
            initializer.__call__ = original
