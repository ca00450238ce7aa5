"""Finds the layers of a PyTorch model that LoRA adapts."""

from __future__ import annotations

from typing import Any

_QUERY_AND_VALUE = {
    *("query", "value", "q", "v", "q_lin", "v_lin"),
    *("q_proj", "v_proj", "query_proj", "value_proj"),
}
FUSED_QKV = {"c_attn", "query_key_value", "qkv_proj", "qkv", "Wqkv", "in_proj"}


def target_modules(model: Any) -> list[str]:
    """The names of the query and value layers, or else of the one that holds them with the key."""
    paths = (path for path, layer in model.named_modules() if hasattr(layer, "weight"))
    names = {path.rpartition(".")[2] for path in paths}
    return sorted((names & _QUERY_AND_VALUE) or (names & FUSED_QKV))
