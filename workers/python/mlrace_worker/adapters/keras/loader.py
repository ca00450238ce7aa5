"""Loads a PyTorch checkpoint into a model of keras-hub, keras-nlp or keras-cv."""

from __future__ import annotations

import contextlib
import functools
import importlib
import math
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator, Mapping

import keras
import numpy as np

from ... import checkpoint
from ...errors import InputError, UnsupportedError
from ...library import require_packages
from .. import Settings
from . import diffusion, sam
from .tables import TABLES

PICTURE_MODELS: dict[str, Any] = {"diffusion": diffusion, "sam": sam}

_PREFIXES = ("albert", "bert", "distilbert", "model", "resnet", "roberta", "transformer", "vit")
_KERAS_2_MODELS = ("bert", "diffusion", "gpt2", "roberta", "sam", "xlm-roberta")
_STORED_AS = {
    "embeddings": "weight",
    "position_embeddings": "weight",
    "gamma": "weight",
    "weight": "weight",
    "bias": "bias",
    "beta": "bias",
    "moving_mean": "running_mean",
    "moving_variance": "running_var",
}


class _Unrounded(np.ndarray):  # type: ignore[misc]
    """Mistral's converter rounds every weight to fp16 on its way."""

    def astype(self, *_args: Any, **_kwargs: Any) -> Any:
        return self


class _Weights(Mapping[str, Any]):
    """The checkpoint under any task's prefix, with the two methods that converters call."""

    def __init__(self, model_dir: str) -> None:
        starts = {name.partition(".")[0] for name in checkpoint.index(model_dir)}
        self._checkpoint = checkpoint.Checkpoint(model_dir, min(starts & {*_PREFIXES}, default=""))

    def __getitem__(self, name: str) -> Any:
        # DistilBERT has two: under its own prefix lies `transformer`, which is GPT-2's.
        while name not in self._checkpoint and (start := name.partition(".")[0]) in _PREFIXES:
            name = checkpoint.backbone_name(name, start)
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
            _assign(keras_variable, array)


def load_backbone(settings: Settings) -> Any:
    config = settings.config
    model_type = config["model_type"]
    if settings.mode == "keras2" and model_type not in _KERAS_2_MODELS:
        raise UnsupportedError(f"keras2 has no model for {model_type}")
    try:
        with _without_random_weights():
            backbone, rows, weights = _build(settings)
        for target, source in rows:
            _port(target, source, weights)
    except KeyError as error:
        raise InputError(
            f"the checkpoint or its config lacks {error}, which Keras needs"
        ) from error
    _follow_config(backbone, config)
    return backbone


def text_models(settings: Settings) -> Any:
    library = "keras_nlp" if settings.mode == "keras2" else "keras_hub"
    require_packages(library)
    return importlib.import_module(library).models


def _build(settings: Settings) -> tuple[Any, Iterable[Any], _Weights]:
    model_type = settings.config["model_type"]
    folder = Path(settings.model_dir)
    if model_type == "diffusion":
        require_packages("keras_cv")
        if "unet" not in settings.config:
            raise UnsupportedError("keras-cv has only Stable Diffusion 1 and 2")
        folder /= "vae" if settings.task == "train" else "unet"
    weights = _Weights(str(folder))
    if model_type in PICTURE_MODELS:
        backbone, rows = PICTURE_MODELS[model_type].build(settings, weights)
    elif model_type in TABLES:
        backbone, rows = TABLES[model_type](text_models(settings), settings.config, weights)
    else:
        require_packages("keras_hub")
        backbone, rows = _convert(settings, weights), ()
    return backbone, rows, weights


@contextlib.contextmanager
def _without_random_weights() -> Iterator[None]:
    """Drawing weights that the checkpoint then replaces takes up to a minute."""
    kinds = keras.initializers
    originals = {
        kind: kind.__call__
        for kind in (
            kinds.VarianceScaling,
            kinds.RandomNormal,
            kinds.RandomUniform,
            kinds.TruncatedNormal,
        )
    }
    for kind in originals:
        kind.__call__ = kinds.Zeros.__call__
    try:
        yield
    finally:
        for kind, original in originals.items():
            kind.__call__ = original


def _convert(settings: Settings, weights: _Weights) -> Any:
    from keras_hub.src.utils.transformers.preset_loader import TransformersPresetLoader

    # Some converters read the rotary base where transformers 4 kept it.
    config = {**(settings.config.get("rope_parameters") or {}), **settings.config}
    try:
        loader = TransformersPresetLoader(settings.model_dir, config)
    except ValueError as error:
        raise UnsupportedError(f"keras-hub has no model for {config['model_type']}") from error
    backbone = loader.load_backbone(loader.check_backbone_class(), load_weights=False)
    loader.converter.convert_weights(backbone, weights, config)
    return backbone


def _port(target: Any, source: Any, weights: _Weights) -> None:
    if not isinstance(source, str):
        _assign(target, source)
        return
    if hasattr(target, "kernel"):  # From [out, in, *window] to [*window, in, out].
        array = weights[f"{source}.weight"]
        _assign(target.kernel, array.transpose(*range(2, array.ndim), 1, 0))
    for attribute, name in _STORED_AS.items():
        if getattr(target, attribute, None) is not None:
            _assign(getattr(target, attribute), weights[f"{source}.{name}"])


def _assign(variable: Any, array: Any) -> None:
    if array.size != math.prod(variable.shape):
        raise InputError(f"the checkpoint's shape for {variable.name} contradicts config.json")
    dtype = getattr(variable.dtype, "name", variable.dtype)
    variable.assign(array.reshape(variable.shape).astype(dtype, copy=False))


def _follow_config(backbone: Any, config: Mapping[str, Any]) -> None:
    """The libraries fix some settings that a config chooses: BERT gets the tanh GELU, for one."""

    def first(*keys: str) -> Any:
        return next((config[key] for key in keys if config.get(key)), None)

    epsilon = first("layer_norm_eps", "layer_norm_epsilon", "rms_norm_eps")
    activation = {
        "gelu": keras.activations.gelu,
        "gelu_new": functools.partial(keras.activations.gelu, approximate=True),
        "relu": keras.activations.relu,
    }.get(first("hidden_act", "activation", "activation_function", "dense_act_fn"))
    for layer in backbone._flatten_layers():
        if epsilon and hasattr(layer, "epsilon"):
            layer.epsilon = epsilon
        elif isinstance(layer, keras.layers.Dense) and activation:
            name = getattr(layer.activation, "__name__", "")
            if name.startswith(("gelu", "relu")):
                layer.activation = activation
