"""The settings of TensorFlow, which hold for a whole process."""

from __future__ import annotations

import contextlib

import tensorflow as tf


def configure_tensorflow(
    replicas: int = 1, tf32: bool | None = None, autocluster: bool = False
) -> None:
    """With `autocluster`, XLA compiles the parts of a graph that it picks."""
    if autocluster:
        tf.config.optimizer.set_jit("autoclustering")
    if tf32 is not None:
        tf.config.experimental.enable_tensor_float_32_execution(tf32)
    # Each inter-op thread computes too. Once TensorFlow has started, they cannot be changed.
    with contextlib.suppress(RuntimeError):
        tf.config.threading.set_inter_op_parallelism_threads(replicas)
