"""Each of these changes in place how one of transformers' models generates."""

from __future__ import annotations

from typing import Any, Callable

import torch

from .torch_cuda import graphed


def decode_compiled(model: Any, mode: str) -> None:
    """Has transformers compile the step that makes a token, on a cache of fixed size."""
    _ask_for_fixed_step(model, mode)
    _keep_cache(model, on_new_cache=lambda: None)


def decode_graphed(model: Any) -> None:
    """Replays the step that makes a token as a CUDA graph, on a cache of fixed size."""

    def forget_graphs() -> None:
        step = graphed(model.__call__, has_effects=True)
        model.get_compiled_call = lambda _config: step

    _ask_for_fixed_step(model, "default")
    _keep_cache(model, on_new_cache=forget_graphs)
    forget_graphs()


def keep_casts(model: Any) -> None:
    """Autocast keeps a weight's cast from one token to the next only if that needs a gradient."""
    model.requires_grad_(True)


def _ask_for_fixed_step(model: Any, mode: str) -> None:
    from transformers import CompileConfig

    config = model.generation_config
    config.cache_implementation, config.disable_compile = "static", False
    config.compile_config = CompileConfig(dynamic=False, mode=mode)
    config.compile_config._compile_all_devices = True  # Otherwise only on accelerators.


def _keep_cache(model: Any, on_new_cache: Callable[[], None]) -> None:
    """A CUDA graph holds the cache's addresses, so a new cache would need a new graph."""
    kept: dict[Any, Any] = {}

    def cache_for(**sizes: Any) -> Any:
        from transformers.cache_utils import StaticLayer, StaticSlidingWindowLayer

        cache = type(model)._prepare_static_cache(model, **sizes)
        length = model._previous_max_cache_length
        # A window counts its tokens in Python, which a graph would not replay, and a compiler
        # would compile again for each token. The mask keeps to the window without it.
        own = getattr(cache, "self_attention_cache", cache)
        own.layers = [
            StaticLayer(length) if type(layer) is StaticSlidingWindowLayer else layer
            for layer in own.layers
        ]
        source = sizes["model_kwargs"].get("encoder_outputs")
        shapes = (sizes["batch_size"], length, source and source[0].shape)
        key = (*shapes, torch.is_inference_mode_enabled())
        if key in kept:
            kept[key].reset()
        else:
            kept.clear()
            kept[key] = cache
            on_new_cache()
        return kept[key]

    model._prepare_static_cache = cache_for
