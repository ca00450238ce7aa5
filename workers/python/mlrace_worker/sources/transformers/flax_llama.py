"""Makes transformers' Flax ports of Llama, Mistral and Gemma follow their configs."""

from __future__ import annotations

import functools
import importlib
from typing import Any

import jax
import numpy as np

from ...config_names import rotary_scaling
from . import ports

MODEL_TYPES = ("gemma", "llama", "mistral")


def require_followed(fields: dict[str, Any]) -> None:
    """Refuses what `follow_config` cannot give a port."""
    ports.require_rotary_scaling("Flax", fields, ("linear", "llama3"))
    if fields["model_type"] != "gemma":
        ports.require_usual_heads("Flax", fields)
        ports.require_unset("Flax", fields, "mlp_bias")


def follow_config(model_class: Any, config: Any) -> Any:
    """Returns the class to build. The port's module and `config` are changed for it."""
    # The ports fix the base at 10,000.
    port: Any = importlib.import_module(model_class.__module__)
    table = functools.lru_cache(functools.partial(_rotary_table, config.to_dict()))
    port.create_sinusoidal_positions = lambda *shape: jax.numpy.asarray(table(*shape))
    if config.model_type == "gemma":
        return model_class
    if config.model_type == "mistral":
        # The port's window leaves out the token itself, and without one a token sees only itself.
        config.sliding_window = (config.sliding_window or config.max_position_embeddings) - 1
    is_tied = config.tie_word_embeddings and model_class.__name__.endswith("ForCausalLM")
    return _with_tied_head(model_class) if is_tied else model_class


def _rotary_table(config: dict[str, Any], positions: int, width: int) -> Any:
    """Each position's sines and then its cosines, as the ports lay them out."""
    frequencies = config["rope_theta"] ** -(np.arange(0, width, 2) / width)
    if kind := rotary_scaling(config):
        scaling = config["rope_scaling"]
        unscaled_share = 0.0
        if kind == "llama3":  # As `_compute_llama3_parameters` in transformers.
            turns = scaling["original_max_position_embeddings"] * frequencies / (2 * np.pi)
            low, high = scaling["low_freq_factor"], scaling["high_freq_factor"]
            unscaled_share = np.clip((turns - low) / (high - low), 0, 1)
        frequencies *= unscaled_share + (1 - unscaled_share) / scaling["factor"]
    angles = np.tile(np.outer(np.arange(positions), frequencies).astype("float32"), 2)
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=-1)[:, None]


def _with_tied_head(model_class: Any) -> Any:
    class Tied(model_class):  # type: ignore[misc]
        """Its head is no parameter of its own, so that training too keeps the two as one."""

        @property
        def params_shape_tree(self) -> Any:
            return {"model": super().params_shape_tree["model"]}

        @functools.wraps(model_class.__call__)
        def __call__(self, *inputs: Any, params: Any, **options: Any) -> Any:
            head = {"kernel": params["model"]["embed_tokens"]["embedding"].T}
            return super().__call__(*inputs, params={**params, "lm_head": head}, **options)

    return Tied
