"""The inputs, heads and LoRA of a backbone from keras-hub or keras-nlp."""

from __future__ import annotations

import importlib
from typing import Any, Callable, Mapping

import keras
import numpy as np

from ...errors import UnsupportedError
from ...frameworks import require_packages
from ...models.keras_model import IS_KERAS_2, KerasModel, channels_last
from ...techniques import Use
from ...techniques.keras_lora import enable_lora

# Keras's names for inputs, with transformers'.
_INPUT_NAMES = {
    "token_ids": "input_ids",
    "padding_mask": "attention_mask",
    "segment_ids": "token_type_ids",
    "encoder_token_ids": "input_ids",
    "encoder_padding_mask": "attention_mask",
    "encoder_features": "input_features",
    "decoder_token_ids": "decoder_input_ids",
    "images": "pixel_values",
}
_HIDDEN_STATES = ("sequence_output", "decoder_sequence_output")


def library_models() -> Any:
    """keras_hub.models, or in Keras 2 keras_nlp.models."""
    library = "keras_nlp" if IS_KERAS_2 else "keras_hub"
    require_packages(library)
    return importlib.import_module(library).models


class KerasHubModel(KerasModel):
    """A text, speech or image backbone that stands for transformers' `model_type`."""

    def __init__(self, backbone: Any, scales_head_input: bool) -> None:
        super().__init__(backbone)
        self._scales_head_input = scales_head_input

    def to_inputs(self, arrays: Mapping[str, Any]) -> Any:
        if not isinstance(self.backbone.input, dict):
            (only,) = arrays.values()
            return _to_keras_layout(only)
        if "decoder_input_ids" in arrays:
            arrays = {**arrays, "decoder_padding_mask": np.ones_like(arrays["decoder_input_ids"])}
        if "position_ids" in self.backbone.input:  # As Gemma 4 has.
            arrays = {**arrays, "position_ids": np.indices(arrays["input_ids"].shape)[1]}
        inputs = {}
        for name in self.backbone.input:
            given_as = _INPUT_NAMES.get(name, str(name))
            if given_as not in arrays:
                raise UnsupportedError(f"the Keras model needs an input '{name}' that is not given")
            inputs[name] = _to_keras_layout(arrays[given_as])
        return inputs

    def hidden_state_model(self) -> Any:
        output = self.backbone.output
        if isinstance(output, dict):
            output = next(output[name] for name in _HIDDEN_STATES if name in output)
        return keras.Model(self.backbone.input, output)

    def written_inputs(self) -> str:
        """`to_inputs` for a recipe."""
        if not isinstance(self.backbone.input, dict):
            return 'np.moveaxis(arrays["pixel_values"], 1, -1)'
        if others := set(self.backbone.input) - {"token_ids", "padding_mask", "segment_ids"}:
            raise UnsupportedError(f"a recipe cannot make the Keras model's input {min(others)}")
        names = {str(name): _INPUT_NAMES[name] for name in self.backbone.input}
        return f'{{own: arrays[name].astype("int32") for own, name in {names!r}.items()}}'

    def written_output(self) -> str:
        return '["sequence_output"]' if isinstance(self.backbone.output, dict) else ""

    def language_head(self) -> Callable[[Any], Any]:
        embedding = self.backbone.token_embedding

        def logits(hidden: Any) -> Any:
            if self._scales_head_input:
                hidden = hidden * hidden.shape[-1] ** -0.5
            return embedding(hidden, reverse=True)

        return logits

    def causal_lm(self) -> Any:
        model_class = getattr(library_models(), self.causal_lm_name())
        return model_class(backbone=self.backbone, preprocessor=None)

    def causal_lm_name(self) -> str:
        name = type(self.backbone).__name__.replace("Backbone", "CausalLM")
        if not hasattr(library_models(), name):
            raise UnsupportedError(f"Keras generates only with a decoder, and has no {name}")
        return name

    def enable_lora(self, rank: int) -> None:
        Use(enable_lora, rank)(self.backbone)


def _to_keras_layout(array: Any) -> Any:
    if array.dtype.kind == "f":
        return channels_last(array)
    return np.ascontiguousarray(array.astype("int32"))
