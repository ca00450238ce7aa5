"""Loads a PyTorch checkpoint into a backbone of keras-hub, or of keras-nlp in Keras 2."""

from __future__ import annotations

import functools
import json
from pathlib import Path
from typing import Any, Mapping

import keras

from ...config_names import with_older_names
from ...errors import UnsupportedError
from ...models import Family, ModelPart, ModelSpec, keras_weights
from ...models.keras_model import IS_KERAS_2
from ...models.model_code import ModelCode
from . import keras_converters
from .keras_architectures import ARCHITECTURES, Config
from .keras_hub_model import KerasHubModel, library_models

_KERAS_2_MODELS = ("bert", "gpt2", "roberta", "xlm-roberta")
_FOLLOWED = (
    *("model_type", "layer_norm_eps", "layer_norm_epsilon", "rms_norm_eps", "rope_theta"),
    *("hidden_act", "activation", "activation_function", "dense_act_fn"),
)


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


def write_loader(folder: Path, spec: ModelSpec) -> ModelCode:
    """keras-hub cannot read most checkpoints by itself, so the recipe gets a converted copy."""
    if spec.part is ModelPart.WHOLE:
        raise UnsupportedError("a Keras recipe of a checkpoint runs its backbone, without a head")
    keras.mixed_precision.set_global_policy(spec.precision.keras_policy)
    model = load(folder, spec.config)
    config = keras_converters.as_converted(with_older_names(spec.config))
    followed = {key: config[key] for key in _FOLLOWED if config.get(key)}
    output = f"backbone.output{model.written_output()}"
    if spec.language_head is not Family.OTHER:
        output = f"backbone.token_embedding({output}, reverse=True)"
    library = "keras_nlp" if IS_KERAS_2 else "keras_hub"
    whole = f"keras.Model(backbone.input, {output})"
    if spec.part is ModelPart.GENERATION:
        whole = f"{library}.models.{model.causal_lm_name()}(backbone=backbone, preprocessor=None)"
    loading = (
        f"keras.mixed_precision.set_global_policy({spec.precision.keras_policy!r})\n"
        'settings = json.loads((converted / "settings.json").read_text())\n'
        f"backbone = {library}.models.{type(model.backbone).__name__}.from_config(settings)\n"
        'backbone.load_weights(str(converted / "model.weights.h5"))\n'
        f"_follow_config(backbone, {followed!r})\n"
        f"model = {whole}"
    )
    return ModelCode(
        loading,
        "return model(inputs, training=False)",
        [_follow_config],
        arranged=model.written_inputs(),
        convert=functools.partial(_save, model.backbone),
    )


def _save(backbone: Any, folder: Path) -> None:
    """Not as a preset, which Keras 2 cannot write."""
    folder.mkdir(exist_ok=True)
    settings = keras.saving.serialize_keras_object(backbone)["config"]
    (folder / "settings.json").write_text(json.dumps(settings))
    backbone.save_weights(str(folder / "model.weights.h5"))


def _follow_config(backbone: Any, config: Mapping[str, Any]) -> None:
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
