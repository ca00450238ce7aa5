"""An own model in PyTorch. A Keras model runs there on that backend."""

from __future__ import annotations

import functools
from typing import Any

import torch

from ...errors import UnsupportedError
from ...models.named_outputs import by_name
from ...models.torch_model import WrappedModule
from ...precision import Precision
from ...profiling import keras_layers
from .definition import Definition, is_keras


def wrap(model: Any, definition: Definition, precision: Precision, by_rows: bool) -> WrappedModule:
    definition.settle()
    if not is_keras(model):
        model.to("cpu", getattr(torch, precision.weight_dtype))
        return WrappedModule(
            model,
            lambda own, **inputs: as_one(definition.call(own, inputs), by_rows),
            "torch_module",
        )
    if precision not in (Precision.FP32, Precision.TF32):
        raise UnsupportedError(f"a Keras model runs in {precision.value} only on the Keras stacks")

    # Only for ONNX: scopes would slow a timed step, and TorchScript takes each for a module.
    name_nodes = functools.lru_cache(lambda: keras_layers.add_tracer_scopes(model))

    def call(_weights: Any, **inputs: Any) -> Any:
        if torch.jit.is_tracing() and torch.onnx.is_in_onnx_export():
            name_nodes()
        output = as_one(definition.call(model, inputs), by_rows)
        return output.permute(0, 3, 1, 2) if output.ndim == 4 else output  # As stacks compare it.

    # Only those that train, since Keras makes a parameter even of a random generator's state.
    weights = torch.nn.ParameterList(variable.value for variable in model.trainable_variables)
    return WrappedModule(weights, call, "keras_model")


def as_one(outputs: Any, by_rows: bool) -> Any:
    """Joins a model's outputs into one tensor, if it has several."""
    tensors = list(by_name(outputs).values())
    if by_rows:
        return torch.cat([one.reshape(one.shape[0], -1).float() for one in tensors], 1)
    if len(tensors) == 1:
        return tensors[0]
    return torch.cat([one.reshape(-1).float() for one in tensors])
