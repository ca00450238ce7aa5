"""Loads a PyTorch checkpoint into a backbone of keras-hub, or of keras-nlp in Keras 2."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any, Callable, Iterator, Mapping

import keras
import numpy as np

from ... import checkpoint
from ...config_names import with_older_names
from ...errors import UnsupportedError
from ...frameworks import require_packages
from ...models import keras_weights
from ...models.keras_model import IS_KERAS_2
from . import ports
from .keras_architectures import ARCHITECTURES, Config
from .keras_hub_model import KerasHubModel, library_models

_KERAS_2_MODELS = ("bert", "gpt2", "roberta", "xlm-roberta")
# What a model with a head puts before the names of its backbone's weights.
_PREFIXES = {"albert", "bert", "distilbert", "model", "resnet", "roberta", "transformer", "vit"}
# The kinds of scaling that keras-hub's converters pass on.
_ROTARY_SCALINGS = {"gemma": (), "llama": ("llama3",), "mistral": (), "qwen2": (), "qwen3": ()}


class _Unrounded(np.ndarray):  # type: ignore[misc]
    """An array that ignores `astype`, since Mistral's converter rounds every weight to fp16."""

    def astype(self, *_args: Any, **_kwargs: Any) -> Any:
        return self


class _ConverterWeights(Mapping[str, Any]):
    """The checkpoint under any head's prefix, with the methods that keras-hub's converters call."""

    def __init__(self, folder: Path) -> None:
        first_parts = {name.partition(".")[0] for name in checkpoint.index(folder)}
        self._checkpoint = checkpoint.Checkpoint(folder, min(first_parts & _PREFIXES, default=""))

    def __getitem__(self, name: str) -> Any:
        # One prefix at a time, as `transformer` is a prefix in GPT-2 but a module in DistilBERT.
        while name not in self._checkpoint and (first := name.partition(".")[0]) in _PREFIXES:
            name = checkpoint.backbone_name(name, first)
        return self._checkpoint[name]

    def __contains__(self, name: object) -> bool:
        return name in self._checkpoint

    def __iter__(self) -> Iterator[str]:
        return iter(self._checkpoint)

    def __len__(self) -> int:
        return len(self._checkpoint)

    get_tensor = __getitem__

    def port_weight(
        self, keras_variable: Any, hf_weight_key: str, hook_fn: Callable[..., Any] | None = None
    ) -> None:
        if "pooler" not in hf_weight_key:  # No step uses it, and many checkpoints have none.
            array = self[hf_weight_key]
            if hook_fn:
                array = np.asarray(hook_fn(array.view(_Unrounded), list(keras_variable.shape)))
            keras_weights.assign(keras_variable, array)


def load(folder: Path, config: Config) -> KerasHubModel:
    """With a weight map from ARCHITECTURES, or else with keras-hub's own converter."""
    config = with_older_names(config)
    model_type = config["model_type"]
    if IS_KERAS_2 and model_type not in _KERAS_2_MODELS:
        raise UnsupportedError(f"keras2 has no model for {model_type}")
    weights = _ConverterWeights(folder)

    def build() -> tuple[Any, keras_weights.WeightMap]:
        if model_type in ARCHITECTURES:
            return ARCHITECTURES[model_type](library_models(), config, weights)
        return _convert_with_keras_hub(folder, config, weights), ()

    backbone = keras_weights.build_and_load(build, weights)
    _follow_config(backbone, config)
    # The original T5 scales the hidden state down before its head, and later ones do not.
    is_original_t5 = model_type == "t5" and config.get("tie_word_embeddings", True)
    return KerasHubModel(backbone, scales_head_input=is_original_t5)


def _convert_with_keras_hub(folder: Path, config: Config, weights: _ConverterWeights) -> Any:
    require_packages("keras_hub")
    from keras_hub.src.utils.transformers.preset_loader import TransformersPresetLoader

    if config["model_type"] in _ROTARY_SCALINGS:
        ports.require_rotary_scaling("Keras", config, _ROTARY_SCALINGS[config["model_type"]])
    try:
        loader = TransformersPresetLoader(str(folder), config)
    except ValueError as error:
        raise UnsupportedError(f"keras-hub has no model for {config['model_type']}") from error
    backbone = loader.load_backbone(loader.check_backbone_class(), load_weights=False)
    loader.converter.convert_weights(backbone, weights, config)
    return backbone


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
        elif config["model_type"] == "gemma" and hasattr(layer, "max_wavelength"):
            layer.max_wavelength = config.get("rope_theta", layer.max_wavelength)
        elif isinstance(layer, keras.layers.Dense) and activation:
            name = getattr(layer.activation, "__name__", "")
            if name.startswith(("gelu", "relu")):
                layer.activation = activation
