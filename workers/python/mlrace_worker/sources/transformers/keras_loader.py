"""Loads a PyTorch checkpoint into a backbone of keras-hub, or of keras-nlp in Keras 2."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any

import keras

from ...config_names import with_older_names
from ...errors import UnsupportedError
from ...models import keras_weights
from ...models.keras_model import IS_KERAS_2
from . import keras_converters
from .keras_architectures import ARCHITECTURES, Config
from .keras_hub_model import KerasHubModel, library_models

_KERAS_2_MODELS = ("bert", "gpt2", "roberta", "xlm-roberta")


def load(folder: Path, config: Config) -> KerasHubModel:
    """With a weight map from ARCHITECTURES, or else with keras-hub's own converter."""
    config = keras_converters.as_converted(with_older_names(config))
    model_type = config["model_type"]
    if IS_KERAS_2 and model_type not in _KERAS_2_MODELS:
        raise UnsupportedError(f"keras2 has no model for {model_type}")
    weights = keras_converters.ConverterWeights(folder)

    def build() -> tuple[Any, keras_weights.WeightMap]:
        if model_type in ARCHITECTURES:
            return ARCHITECTURES[model_type](library_models(), config, weights)
        return keras_converters.convert(folder, config, weights), ()

    backbone = keras_weights.build_and_load(build, weights)
    _follow_config(backbone, config)
    # The original T5 scales the hidden state down before its head, and later ones do not.
    is_original_t5 = model_type == "t5" and config.get("tie_word_embeddings", True)
    return KerasHubModel(backbone, scales_head_input=is_original_t5)


def _follow_config(backbone: Any, config: Config) -> None:
    """Sets what the libraries hard-code: epsilon, the activation and Gemma's rotary base.

    Their BERT has the tanh GELU, for one, where the config asks for the exact one.
    """

    def first_given(*keys: str) -> Any:
        return next((config[key] for key in keys if config.get(key)), None)

    epsilon = first_given("layer_norm_eps", "layer_norm_epsilon", "rms_norm_eps")
    activations = {
        "gelu": keras.activations.gelu,
        "gelu_new": functools.partial(keras.activations.gelu, approximate=True),
        "relu": keras.activations.relu,
    }
    activation = activations.get(
        first_given("hidden_act", "activation", "activation_function", "dense_act_fn")
    )
    for layer in backbone._flatten_layers():
        if epsilon and hasattr(layer, "epsilon"):
            layer.epsilon = epsilon
        elif config["model_type"] in ("gemma", "gemma2") and hasattr(layer, "max_wavelength"):
            layer.max_wavelength = config.get("rope_theta", layer.max_wavelength)
        elif isinstance(layer, keras.layers.Dense) and activation:
            name = getattr(layer.activation, "__name__", "")
            if name.startswith(("gelu", "relu")):
                layer.activation = activation
