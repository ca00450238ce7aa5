"""Saves transformers' TensorFlow model with two signatures: a plain graph, and one under XLA."""

from __future__ import annotations

from typing import Any

from .. import tensors
from ..adapters import MODEL_OUTPUT, Settings
from ..adapters.tensorflow import TensorFlowAdapter


def to_saved_model(request: dict[str, Any]) -> dict[str, Any]:
    adapter = TensorFlowAdapter(
        Settings(
            mode="function",
            model_dir=request["model_dir"],
            family=request["family"],
            trust_remote_code=request["trust_remote_code"],
        )
    )
    import tensorflow as tf

    arrays = {name: tensor.to_numpy() for name, tensor in tensors.read(request["inputs"]).items()}
    specs = {}
    for name, value in adapter.place(arrays).items():
        free = 2 if value.dtype.is_integer and value.shape.rank == 2 else 1
        specs[name] = tf.TensorSpec([None] * free + value.shape[free:].as_list(), value.dtype, name)

    def signature(xla: bool) -> Any:
        call = tf.function(adapter.call_model, jit_compile=xla)
        return tf.function(lambda inputs: {MODEL_OUTPUT: call(inputs)}).get_concrete_function(specs)

    # The weights alone, since saving the Keras model would trace each of its layers as well.
    holder = tf.Module()
    holder.weights = list(adapter.weights)
    signatures = {"serving_default": signature(False), "xla": signature(True)}
    tf.saved_model.save(holder, request["output"], signatures)
    return {}
