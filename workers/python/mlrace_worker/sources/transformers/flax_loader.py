"""Loads a PyTorch checkpoint into transformers' Flax model."""

from __future__ import annotations

from typing import Any

import jax
from flax.traverse_util import flatten_dict, unflatten_dict
from transformers.modeling_flax_pytorch_utils import rename_key_and_reshape_tensor

from ... import checkpoint, signatures
from ...errors import InputError
from ...frameworks import Framework
from ...models import ModelSpec
from ..base import Source
from . import auto_classes, flax_llama


def load(source: Source, spec: ModelSpec) -> tuple[Any, Any]:
    """from_pretrained refuses sharded safetensors, and first makes a random copy of the model."""
    config = source.transformers_config()
    model_class = auto_classes.model_class(Framework.JAX, spec, config)
    if config.model_type in flax_llama.MODEL_TYPES:
        model_class = flax_llama.follow_config(model_class, config)
    has_pooler = signatures.takes(model_class.module_class, "add_pooling_layer")
    without_pooler = {"add_pooling_layer": False} if has_pooler else {}
    dtype = jax.numpy.dtype(spec.precision.compute_dtype)
    model = model_class(config, dtype=dtype, _do_init=False, **without_pooler)
    weights = checkpoint.Checkpoint(source.path, model.base_model_prefix)
    return model, _load_params(model, weights, spec.precision.weight_dtype)


def _load_params(model: Any, weights: checkpoint.Checkpoint, dtype: str) -> Any:
    prefix = model.base_model_prefix
    shapes = flatten_dict(model.params_shape_tree)
    has_batch_norm = "batch_stats" in model.params_shape_tree

    def backbone_key(key: tuple[str, ...]) -> tuple[str, ...]:
        if has_batch_norm:  # Such a model puts "params" or "batch_stats" before every key.
            key = key[1:]
        return key[1:] if key[0] == prefix else key

    full_keys = {backbone_key(key): key for key in shapes}
    params = {}
    for name, stored in weights.items():
        key, array = rename_key_and_reshape_tensor(
            tuple(name.split(".")), stored, full_keys, prefix
        )
        if key not in full_keys:
            continue
        if array.shape != shapes[full_keys[key]].shape:
            raise InputError(f"the shape of {name} in the checkpoint contradicts config.json")
        array = array.astype(dtype, copy=False)
        params[full_keys[key]] = jax.device_put(array).block_until_ready()
    checkpoint.require_none_missing(".".join(key) for key in shapes if key not in params)
    return unflatten_dict(params)
