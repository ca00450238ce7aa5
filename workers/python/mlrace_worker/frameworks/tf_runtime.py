"""TensorFlow's threads, oneDNN, XLA and TF32, and its replicas under MirroredStrategy."""

from __future__ import annotations

import os
from typing import Any

from ..imports import Layer
from ..precision import Precision, probe_tf32
from ..profiling import xla
from ..settings import Api, Settings
from ..techniques import Use
from . import require_gpu


def layer(settings: Settings, onednn: bool | None = None, autocluster: bool = False) -> Layer:
    """With `autocluster`, XLA compiles the parts that it picks."""
    variables = {"TF_CPP_MIN_LOG_LEVEL": os.environ.get("TF_CPP_MIN_LOG_LEVEL", "2")}
    # oneDNN's default depends on the CPU, and only --api high is left to defaults.
    if onednn is not None or settings.api is Api.LOW:
        variables["TF_ENABLE_ONEDNN_OPTS"] = "0" if onednn is False else "1"
    if not settings.on_gpu:
        variables["CUDA_VISIBLE_DEVICES"] = "-1"
    if autocluster:
        # Without the first flag, set_jit does nothing on a CPU.
        variables["TF_XLA_FLAGS"] = "--tf_xla_cpu_global_jit --tf_xla_enable_lazy_compilation=false"
    return Layer(["tensorflow"], variables)


def start(settings: Settings, autocluster: bool = False) -> None:
    """Call before TensorFlow computes anything."""
    if settings.profile_dir:
        xla.dump_programs(settings.profile_dir)

    import tensorflow as tf

    tf.config.threading.set_intra_op_parallelism_threads(settings.threads)
    configuration(settings, autocluster)()
    if settings.on_gpu:
        require_gpu(f"TensorFlow {tf.__version__}", bool(tf.config.list_physical_devices("GPU")))


def configuration(settings: Settings, autocluster: bool = False) -> Use:
    from ..techniques.tf_settings import configure_tensorflow

    is_set = settings.on_gpu and settings.precision is not Precision.DEFAULT
    tf32 = settings.precision is Precision.TF32 if is_set else None
    return Use(configure_tensorflow, settings.replicas, tf32=tf32, autocluster=autocluster)


def read_back(device: str) -> dict[str, Any]:
    """The keys of `effective` for a model on the device of this name."""
    import tensorflow as tf
    from tensorflow.python.util import _pywrap_util_port

    effective = {"threads": tf.config.threading.get_intra_op_parallelism_threads()}
    if tf.DeviceSpec.from_string(device).device_type == "CPU":
        return {**effective, "device": "cpu", "onednn": _pywrap_util_port.IsMklEnabled()}
    return {
        **effective,
        "device": "cuda",
        "tf32": tf.config.experimental.tensor_float_32_execution_enabled(),
        "tf32_probe": probe_tf32(tf.matmul),
    }


def distribution_strategy(settings: Settings) -> Any:
    """A MirroredStrategy; for one replica, the default strategy, which changes nothing."""
    import tensorflow as tf

    if settings.replicas == 1:
        return tf.distribute.get_strategy()
    if settings.on_gpu:
        return tf.distribute.MirroredStrategy(tf.config.list_logical_devices("GPU"))
    (cpu,) = tf.config.list_physical_devices("CPU")
    parts = [tf.config.LogicalDeviceConfiguration()] * settings.replicas
    tf.config.set_logical_device_configuration(cpu, parts)
    return tf.distribute.MirroredStrategy(tf.config.list_logical_devices("CPU"))


def distribute_batch(strategy: Any, batch: Any) -> Any:
    """Each replica's rows, on its device."""
    import tensorflow as tf

    dataset = strategy.experimental_distribute_dataset(tf.data.Dataset.from_tensors(batch))
    return next(iter(dataset))


def count_replicas(variable: Any) -> int:
    """How many copies of the variable there are."""
    import tensorflow as tf

    return len(variable.values) if isinstance(variable, tf.distribute.DistributedValues) else 1
