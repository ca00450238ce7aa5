"""Fused attention for the Flax models of transformers."""

from __future__ import annotations

import sys
import types
from typing import Any

import jax


def fuse_attention(model: Any, implementation: str) -> None:
    """Such a model computes attention's weights, and then multiplies them with `einsum`.

    This makes one call of JAX's own of the two, in every model of that architecture.
    """
    library: Any = sys.modules[type(model).__module__]
    if not hasattr(library, "dot_product_attention_weights"):
        raise NotImplementedError("this model has an attention of its own")

    def put_off(query: Any, key: Any, bias: Any = None, **settings: Any) -> Any:
        if not settings.get("deterministic", True) and settings.get("dropout_rate"):
            raise NotImplementedError("fused attention has no dropout")
        return types.SimpleNamespace(query=query, key=key, bias=bias, head_mask=None)

    def einsum(formula: str, first: Any, *others: Any, **settings: Any) -> Any:
        if not isinstance(first, types.SimpleNamespace):
            return jax.numpy.einsum(formula, first, *others, **settings)
        if others[0].ndim == 1:
            first.head_mask = others[0]
            return first
        bias, (rows, length, heads, _) = first.bias, first.query.shape
        if bias is not None:
            bias = jax.numpy.broadcast_to(bias, (rows, heads, length, first.key.shape[1]))
        output = jax.nn.dot_product_attention(
            first.query, first.key, others[0], bias, implementation=implementation
        )
        if first.head_mask is None:
            return output
        return output * first.head_mask[:, None].astype(output.dtype)

    library.dot_product_attention_weights = put_off
    library.jnp = types.SimpleNamespace(**{**vars(jax.numpy), "einsum": einsum})
