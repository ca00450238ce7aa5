"""LoRA on a backbone of keras-hub."""

from __future__ import annotations

from typing import Any


def enable_lora(backbone: Any, rank: int) -> None:
    """Adds LoRA's matrices to the query and value layers, and freezes all else."""
    names = {"query", "value", "query_projector", "value_projector"}
    backbone.enable_lora(rank, sorted({*backbone.default_lora_layer_names(), *names}))
    adapted = [one for one in backbone._flatten_layers() if getattr(one, "lora_enabled", False)]
    if not adapted:
        raise NotImplementedError("enable_lora found no query and value layers")
    for layer in adapted:
        if layer.bias is not None:
            layer.bias.trainable = False  # Keras leaves it trainable, and PEFT does not.
