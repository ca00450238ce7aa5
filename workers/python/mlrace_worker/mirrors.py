"""Replicas within one process: TensorFlow's MirroredStrategy, and JAX's shards."""

from __future__ import annotations

from typing import Any

from .adapters import Settings


def tensorflow_strategy(settings: Settings) -> Any:
    """For one replica, the default strategy, which changes nothing."""
    import tensorflow as tf

    if settings.replicas == 1:
        return tf.distribute.get_strategy()
    if settings.on_gpu:
        return tf.distribute.MirroredStrategy(tf.config.list_logical_devices("GPU"))
    (cpu,) = tf.config.list_physical_devices("CPU")
    parts = [tf.config.LogicalDeviceConfiguration()] * settings.replicas
    tf.config.set_logical_device_configuration(cpu, parts)
    return tf.distribute.MirroredStrategy(tf.config.list_logical_devices("CPU"))


def split_for(strategy: Any, batch: Any) -> Any:
    """Each replica's rows, on its device."""
    import tensorflow as tf

    return next(iter(strategy.experimental_distribute_dataset(tf.data.Dataset.from_tensors(batch))))


def count_mirrors(variable: Any) -> int:
    import tensorflow as tf

    return len(variable.values) if isinstance(variable, tf.distribute.DistributedValues) else 1


def jax_shardings() -> tuple[Any, Any]:
    """A copy on every device, for weights; and rows divided among them, for a batch."""
    import jax
    from jax.sharding import Mesh, NamedSharding, PartitionSpec

    mesh = Mesh(jax.devices(), ("batch",))
    return NamedSharding(mesh, PartitionSpec()), NamedSharding(mesh, PartitionSpec("batch"))


def count_shards(array: Any) -> int:
    """Copies of the same rows count once."""
    return len({str(shard.index) for shard in array.addressable_shards})
