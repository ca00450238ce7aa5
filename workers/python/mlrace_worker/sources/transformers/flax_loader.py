"""Loads a PyTorch checkpoint into transformers' Flax model."""

from __future__ import annotations

from typing import Any, Mapping

import jax
from flax.traverse_util import flatten_dict, unflatten_dict
from transformers.modeling_flax_pytorch_utils import rename_key_and_reshape_tensor

from ... import checkpoint, signatures
from ...errors import InputError
from ...frameworks import Framework
from ...models import ModelSpec
from ..base import Source
from . import auto_classes, flax_llama

_LOADING = """\
model = {model_class}(
    config, dtype=jax.numpy.{dtype}, _do_init=False{without_pooler}
)
weights = by_backbone_names(weights, model.base_model_prefix)
model._params, model._is_initialized = as_params(model, weights, {weight_dtype!r}), True"""


def load(source: Source, spec: ModelSpec) -> tuple[Any, Any]:
    """from_pretrained refuses sharded safetensors, and first makes a random copy of the model."""
    config = source.transformers_config()
    model_class = auto_classes.model_class(Framework.JAX, spec, config)
    if config.model_type in flax_llama.MODEL_TYPES:
        flax_llama.require_followed(config.to_dict())
        model_class = flax_llama.follow_config(model_class, config)
    without_pooler = {"add_pooling_layer": False} if _has_pooler(model_class) else {}
    dtype = jax.numpy.dtype(spec.precision.compute_dtype)
    model = model_class(config, dtype=dtype, _do_init=False, **without_pooler)
    weights = checkpoint.Checkpoint(source.path, model.base_model_prefix)
    params = as_params(model, weights, spec.precision.weight_dtype)
    found, expected = flatten_dict(params, sep="."), flatten_dict(model.params_shape_tree, sep=".")
    for name, array in found.items():
        if array.shape != expected[name].shape:
            raise InputError(f"the shape of {name} in the checkpoint contradicts config.json")
    checkpoint.require_none_missing(expected.keys() - found.keys())
    return model, params


def written(model_class: Any, config: Any, spec: ModelSpec) -> tuple[str, list[Any]]:
    """`load` for a recipe that has `config` and `weights`, and the functions that it calls."""
    name = f"transformers.{model_class.__name__}"
    is_llama = config.model_type in flax_llama.MODEL_TYPES
    text = _LOADING.format(
        model_class=f"follow_config({name}, config)" if is_llama else name,
        dtype=spec.precision.compute_dtype,
        without_pooler=", add_pooling_layer=False" * _has_pooler(model_class),
        weight_dtype=spec.precision.weight_dtype,
    )
    return text, [flax_llama.follow_config, checkpoint.by_backbone_names, as_params]


def as_params(model: Any, weights: Mapping[str, Any], dtype: str) -> Any:
    """From PyTorch's weights to the parameters of a Flax model, on the device."""
    prefix = model.base_model_prefix
    has_batch_norm = "batch_stats" in model.params_shape_tree

    def backbone_key(key: tuple[str, ...]) -> tuple[str, ...]:
        if has_batch_norm:  # Such a model puts "params" or "batch_stats" before every key.
            key = key[1:]
        return key[1:] if key[0] == prefix else key

    full_keys = {backbone_key(key): key for key in flatten_dict(model.params_shape_tree)}
    params = {}
    for name, stored in weights.items():
        key, array = rename_key_and_reshape_tensor(
            tuple(name.split(".")), stored, full_keys, prefix
        )
        if key in full_keys:
            array = array.astype(dtype, copy=False)
            params[full_keys[key]] = jax.device_put(array).block_until_ready()
    return unflatten_dict(params)


def _has_pooler(model_class: Any) -> bool:
    return signatures.takes(model_class.module_class, "add_pooling_layer")
