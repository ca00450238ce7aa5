"""Hands a checkpoint and its config to keras-hub's own converters, in the form that they read."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable, Iterator, Mapping

import numpy as np

from ... import checkpoint
from ...errors import UnsupportedError
from ...frameworks import require_packages
from ...models import keras_weights
from . import ports
from .keras_architectures import Config

# The modules that wrap a backbone or its towers. They differ by head and by release.
_WRAPPERS = {
    *("albert", "bert", "deit", "dinov2", "dinov2_with_registers", "distilbert", "esm", "model"),
    *("resnet", "roberta", "swin", "transformer", "vit", "language_model", "text_model"),
}
# The kinds of rotary scaling that the converters pass on.
_ROTARY_SCALINGS = {
    "gemma3_text": ("linear",),
    "gemma4_text": ("proportional",),
    "gpt_oss": ("yarn",),
    "llama": ("llama3",),
}
# Their steps read only text, and keras-hub's whole models would want an image too.
_RUN_AS_THEIR_TEXT_MODEL = ("gemma3", "gemma4")


class _Unrounded(np.ndarray):  # type: ignore[misc]
    """An array that ignores `astype`, since Mistral's converter rounds every weight to fp16."""

    def astype(self, *_args: Any, **_kwargs: Any) -> Any:
        return self


class ConverterWeights(Mapping[str, Any]):
    """The checkpoint under any head's prefix, with the methods that keras-hub's converters call."""

    safetensor_config = None

    def __init__(self, folder: Path) -> None:
        first_parts = {name.partition(".")[0] for name in checkpoint.index(folder)}
        self._checkpoint = checkpoint.Checkpoint(folder, min(first_parts & _WRAPPERS, default=""))
        self._names = {_unwrapped(name): name for name in self._checkpoint}

    def __getitem__(self, name: str) -> Any:
        return self._checkpoint[self._names[_unwrapped(name)]]

    def __contains__(self, name: object) -> bool:
        return _unwrapped(str(name)) in self._names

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


def _unwrapped(name: str) -> str:
    return ".".join(part for part in name.split(".") if part not in _WRAPPERS)


def as_converted(config: Config) -> Config:
    """The config of the part that a step runs, with the names that published configs have."""
    if config["model_type"] in _RUN_AS_THEIR_TEXT_MODEL:
        config = config["text_config"]
    converted = _without_vision(config)
    for published, present in (
        ("num_experts", "num_local_experts"),  # In Qwen 3.
        ("num_hidden_layers", "encoder_layers"),  # In BART.
    ):
        if present in config:
            converted.setdefault(published, config[present])
    if config["model_type"] == "t5gemma2":  # Its converter has no default for this.
        for side in ("encoder", "decoder"):
            converted[side] = _with_rotary_factor(converted[side])
    # transformers has come to list the sizes of Gemma 4's global layers one by one.
    for layer in (config.get("per_layer_config") or {}).values():
        converted.setdefault("global_head_dim", layer.get("head_dim"))
        converted.setdefault("num_global_key_value_heads", layer.get("num_key_value_heads"))
    return converted


def _with_rotary_factor(config: Config) -> Config:
    if "text_config" in config:
        return {**config, "text_config": _with_rotary_factor(config["text_config"])}
    return {**config, "rope_scaling": config.get("rope_scaling") or {"factor": 1.0}}


def _without_vision(config: Config) -> dict[str, Any]:
    return {
        key: _without_vision(value) if key == "encoder" else value
        for key, value in config.items()
        if key != "vision_config"
    }


def convert(folder: Path, config: Config, weights: ConverterWeights) -> Any:
    """The backbone, with its weights."""
    require_packages("keras_hub")
    from keras_hub.src.utils.transformers.preset_loader import TransformersPresetLoader

    model_type = config["model_type"]
    try:
        loader = TransformersPresetLoader(str(folder), config)
    except ValueError as error:
        raise UnsupportedError(f"keras-hub has no model for {model_type}") from error
    ports.require_rotary_scaling("Keras", config, _ROTARY_SCALINGS.get(model_type, ()))
    if model_type == "gpt_oss" and "layers.0.mlp.experts.down_proj_blocks" not in weights:
        raise UnsupportedError("keras-hub converts gpt_oss only from weights in MXFP4")
    if config.get("encoder_layers") != config.get("decoder_layers"):
        raise UnsupportedError("keras-hub's model has as many decoder layers as encoder layers")
    backbone = loader.load_backbone(loader.check_backbone_class(), load_weights=False)
    loader.converter.convert_weights(backbone, weights, config)
    return backbone
