"""The settings of a training step with Optax, and its sharding among replicas."""

from __future__ import annotations

from typing import Any

import jax
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from ...precision import Precision
from ...primitives import AdamW


def adamw_settings(adamw: AdamW, precision: Precision) -> dict[str, Any]:
    """The arguments of `adamw_update`."""
    return {
        "learning_rate": adamw.learning_rate,
        "b1": adamw.beta_1,
        "b2": adamw.beta_2,
        "eps": adamw.epsilon,
        "weight_decay": adamw.weight_decay,
        "loss_scale": adamw.fp16_loss_scale if precision is Precision.MIXED_FP16 else 1,
    }


def data_parallel_shardings() -> tuple[Any, Any]:
    """A copy on every device, for weights; and rows divided among them, for a batch."""
    mesh = Mesh(jax.devices(), ("batch",))
    return NamedSharding(mesh, PartitionSpec()), NamedSharding(mesh, PartitionSpec("batch"))


def count_shards(array: Any) -> int:
    """Copies of the same rows count once."""
    return len({str(shard.index) for shard in array.addressable_shards})
