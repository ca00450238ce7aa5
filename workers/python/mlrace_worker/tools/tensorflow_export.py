"""Saves the TensorFlow model with two signatures: a plain graph, and one under XLA."""

from __future__ import annotations

from typing import Any

from .. import tensors
from ..adapters.tensorflow import TensorFlowAdapter
from ..adapters.tensorflow.modes import Mode
from ..messages import Message, handles
from ..settings import Settings
from ..step import MODEL_OUTPUT
from .requests import ExportRequest


@handles(ExportRequest)
def to_saved_model(request: ExportRequest) -> Message:
    settings = Settings(
        mode=Mode.FUNCTION.value,
        task=request.settings.task,
        model_dir=request.model_dir,
        trust_remote_code=request.trust_remote_code,
    )
    model = TensorFlowAdapter(settings).model
    import tensorflow as tf

    specs = model.signature_like(tensors.to_arrays(tensors.read(request.inputs)))

    def signature(xla: bool) -> Any:
        call = tf.function(model.call, jit_compile=xla)
        return tf.function(lambda inputs: {MODEL_OUTPUT: call(inputs)}).get_concrete_function(specs)

    # The weights alone, since saving the Keras model would trace each of its layers as well.
    holder = tf.Module()
    holder.weights = list(model.network.weights)
    signatures = {"serving_default": signature(False), "xla": signature(True)}
    tf.saved_model.save(holder, request.output, signatures)
    return {}
