"""The training step with Optax, as one pure function, and its sharding among replicas."""

from __future__ import annotations

from typing import Any, Callable

import jax
import optax
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from ...precision import Precision
from ...primitives import TrainingRecipe, pool

_MOST_SKIPPED_STEPS = 100  # In a row, for gradients that overflow in fp16.


def split_variables(variables: Any) -> tuple[Any, Any]:
    """The weights that train, and the stored statistics of batch norm, or None."""
    batch_stats = variables.get("batch_stats")
    return (variables["params"] if batch_stats else variables), batch_stats


def build_update(
    call_model: Callable[[Any, Any], Any],
    batch_stats: Any,
    recipe: TrainingRecipe,
    precision: Precision,
) -> tuple[Any, Callable[..., Any]]:
    """The optimizer, and `update(weights, moments, *batch) -> (weights, moments, loss)`.

    `weights` is the pair of the model's and the classifier's. The loss is cross-entropy.
    """
    adamw = recipe.optimizer
    optimizer = optax.adamw(
        adamw.learning_rate,
        adamw.beta_1,
        adamw.beta_2,
        adamw.epsilon,
        weight_decay=adamw.weight_decay,
    )
    scale = 1.0
    if precision is Precision.MIXED_FP16:
        scale = adamw.fp16_loss_scale
        unscaling = optax.chain(optax.scale(1 / scale), optimizer)
        optimizer = optax.apply_if_finite(unscaling, _MOST_SKIPPED_STEPS)

    def scaled_loss(weights: Any, inputs: Any, labels: Any, label_weights: Any) -> Any:
        params, classifier = weights
        if batch_stats:
            params = {"params": params, "batch_stats": batch_stats}
        logits = call_model(params, inputs).astype("float32")
        if classifier:
            logits = pool(logits, jax.numpy.mean) @ classifier[0] + classifier[1]
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, labels)
        return scale * (losses * label_weights).sum()

    def update(weights: Any, moments: Any, *batch: Any) -> Any:
        loss, gradients = jax.value_and_grad(scaled_loss)(weights, *batch)
        changes, moments = optimizer.update(gradients, moments, weights)
        return optax.apply_updates(weights, changes), moments, loss / scale

    return optimizer, update


def data_parallel_shardings() -> tuple[Any, Any]:
    """A copy on every device, for weights; and rows divided among them, for a batch."""
    mesh = Mesh(jax.devices(), ("batch",))
    return NamedSharding(mesh, PartitionSpec()), NamedSharding(mesh, PartitionSpec("batch"))


def count_shards(array: Any) -> int:
    """Copies of the same rows count once."""
    return len({str(shard.index) for shard in array.addressable_shards})
