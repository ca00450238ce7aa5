"""Loads a PyTorch checkpoint into transformers' Flax model."""

from __future__ import annotations

from typing import Any

import jax
from flax.traverse_util import flatten_dict, unflatten_dict
from transformers.modeling_flax_pytorch_utils import rename_key_and_reshape_tensor

from ... import library, precision
from ...checkpoint import Checkpoint
from ...errors import InputError
from .. import Settings


def build_model(settings: Settings) -> Any:
    config = library.load_config(settings.model_dir, settings.trust_remote_code)
    model_class = library.ported_class("Flax", config, settings.language_head)
    has_pooler = library.takes(model_class.module_class, "add_pooling_layer")
    without_pooler = {"add_pooling_layer": False} if has_pooler else {}
    dtype = jax.numpy.dtype(precision.compute_type(settings.precision))
    return model_class(config, dtype=dtype, _do_init=False, **without_pooler)


def load_params(model: Any, settings: Settings) -> Any:
    """from_pretrained refuses sharded safetensors, and first makes a random copy of the model."""
    prefix = model.base_model_prefix
    shapes = flatten_dict(model.params_shape_tree)
    # A model with batch norm puts "params" or "batch_stats" before every name.
    start = 1 if "batch_stats" in model.params_shape_tree else 0
    wanted = {key[start + (key[start] == prefix) :]: key for key in shapes}
    params = {}
    for name, stored in Checkpoint(settings.model_dir, prefix).items():
        short, array = rename_key_and_reshape_tensor(tuple(name.split(".")), stored, wanted, prefix)
        if short not in wanted:
            continue
        if array.shape != shapes[wanted[short]].shape:
            raise InputError(f"the shape of {name} in the checkpoint contradicts config.json")
        array = array.astype(precision.weight_type(settings.precision), copy=False)
        params[wanted[short]] = jax.device_put(array).block_until_ready()
    library.require_weights(".".join(key) for key in shapes if key not in params)
    return unflatten_dict(params)
