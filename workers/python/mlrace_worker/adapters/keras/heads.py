"""The Keras model of each task, around a loaded backbone."""

from __future__ import annotations

from typing import Any, Mapping, Sequence

import keras

from ... import training
from ...errors import UnsupportedError
from .. import Settings

_INPUT_NAMES = {
    "token_ids": "input_ids",
    "padding_mask": "attention_mask",
    "segment_ids": "token_type_ids",
    "encoder_token_ids": "input_ids",
    "encoder_padding_mask": "attention_mask",
    "encoder_features": "input_features",
    "decoder_token_ids": "decoder_input_ids",
}
_HIDDEN_STATES = ("sequence_output", "decoder_sequence_output")
_QUERY_AND_VALUE = ["query", "value", "query_projector", "value_projector"]


def to_inputs(backbone: Any, arrays: Mapping[str, Any]) -> Any:
    """transformers' inputs under Keras's names, with their channels last."""
    import numpy as np

    def convert(array: Any) -> Any:
        is_float = array.dtype.kind == "f"
        return np.ascontiguousarray(
            np.moveaxis(array, 1, -1) if is_float else array.astype("int32")
        )

    if not isinstance(backbone.input, dict):
        (only,) = arrays.values()
        return convert(only)
    if "decoder_input_ids" in arrays:
        arrays = {**arrays, "decoder_padding_mask": np.ones_like(arrays["decoder_input_ids"])}
    sources = {name: _INPUT_NAMES.get(name, str(name)) for name in backbone.input}
    if unknown := [name for name, source in sources.items() if source not in arrays]:
        raise UnsupportedError(f"the Keras model needs an input '{unknown[0]}' that is not given")
    return {name: convert(arrays[source]) for name, source in sources.items()}


def hidden_state(backbone: Any) -> Any:
    """The model of the last hidden state alone."""
    output = backbone.output
    if isinstance(output, dict):
        output = next(output[name] for name in _HIDDEN_STATES if name in output)
    return keras.Model(backbone.input, output)


def trainee(backbone: Any, head: Sequence[Any], settings: Settings) -> tuple[Any, Any]:
    """The model to train, and its loss."""
    if settings.regresses:
        return hidden_state(backbone), keras.losses.MeanSquaredError()
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True, reduction="sum")
    return logits(backbone, head, settings), loss


def logits(backbone: Any, head: Sequence[Any], settings: Settings) -> Any:
    """The model with the classifier `head`, or else with its own language head."""
    body = hidden_state(backbone)
    dense = None
    if head:
        dense = keras.layers.Dense(len(head[1]), dtype="float32", trainable=settings.task != "lora")
        dense.build((None, len(head[0])))
        dense.set_weights(head)
    embedding: Any = None if head else backbone.token_embedding
    is_scaled = settings.config["model_type"] == "t5" and backbone.tie_embedding_weights

    class Logits(keras.Model):  # type: ignore[misc]
        def call(self, inputs: Any) -> Any:
            # No dropout, and the stored batch statistics, as in every stack.
            hidden = body(inputs, training=False)
            if dense is not None:
                return dense(training.pool(hidden, _mean, space=(1, 2)))
            return embedding(
                hidden * hidden.shape[-1] ** -0.5 if is_scaled else hidden, reverse=True
            )

    model = Logits()
    model.parts = [part for part in (body, dense) if part is not None]
    return model


def _mean(tensor: Any, axes: Any) -> Any:
    return keras.ops.mean(tensor, axes)


def enable_lora(backbone: Any, rank: int) -> None:
    backbone.enable_lora(rank, sorted({*backbone.default_lora_layer_names(), *_QUERY_AND_VALUE}))
    adapted = [layer for layer in backbone._flatten_layers() if getattr(layer, "lora_enabled", 0)]
    if not adapted:
        raise UnsupportedError("enable_lora found no query and value layers")
    for layer in adapted:
        if layer.bias is not None:
            layer.bias.trainable = False  # Keras leaves it trainable, and PEFT does not.


def causal_lm(models: Any, backbone: Any) -> Any:
    name = type(backbone).__name__.replace("Backbone", "CausalLM")
    if not hasattr(models, name):
        raise UnsupportedError(f"Keras generates only with a decoder, and has no {name}")
    return getattr(models, name)(backbone=backbone, preprocessor=None)
