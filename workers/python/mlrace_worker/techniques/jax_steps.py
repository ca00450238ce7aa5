"""Compiled steps in JAX."""

from __future__ import annotations

from typing import Any, Callable

import jax

from ..primitives import pool


def configure_jax(cache: str, matmul_precision: str | None = None) -> None:
    """Keeps compiled code, and the results of autotuning, in the folder `cache`."""
    if matmul_precision:
        jax.config.update("jax_default_matmul_precision", matmul_precision)
    if cache:
        jax.config.update("jax_compilation_cache_dir", cache)
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def split_variables(variables: Any) -> tuple[Any, Any]:
    """The weights that train, and the stored statistics of batch norm, or None."""
    batch_stats = variables.get("batch_stats")
    return (variables["params"] if batch_stats else variables), batch_stats


def cross_entropy(call_model: Callable[[Any, Any], Any], batch_stats: Any) -> Callable[..., Any]:
    """The loss as a function of the pair of the model's weights and a classifier's, and a batch."""
    import optax

    def loss_of(weights: Any, inputs: Any, labels: Any, label_weights: Any) -> Any:
        params, classifier = weights
        if batch_stats:
            params = {"params": params, "batch_stats": batch_stats}
        logits = call_model(params, inputs).astype("float32")
        if classifier:
            logits = pool(logits, jax.numpy.mean) @ classifier[0] + classifier[1]
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, labels)
        return (losses * label_weights).sum()

    return loss_of


def adamw_update(
    loss_of: Callable[..., Any], loss_scale: float = 1, **adamw: Any
) -> tuple[Any, Callable[..., Any]]:
    """The optimizer, and `update(weights, moments, *batch) -> (weights, moments, loss)`."""
    import optax

    optimizer = optax.adamw(**adamw)
    if loss_scale != 1:  # A step whose gradients overflow in fp16 is skipped.
        unscaling = optax.chain(optax.scale(1 / loss_scale), optimizer)
        optimizer = optax.apply_if_finite(unscaling, max_consecutive_errors=100)

    def update(weights: Any, moments: Any, *batch: Any) -> Any:
        scaled = jax.value_and_grad(lambda weights: loss_scale * loss_of(weights, *batch))
        loss, gradients = scaled(weights)
        changes, moments = optimizer.update(gradients, moments, weights)
        return optax.apply_updates(weights, changes), moments, loss / loss_scale

    return optimizer, update
