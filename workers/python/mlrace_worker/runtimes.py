"""Starts each framework under a case's settings, and reads them back; for Keras's backends too."""

from __future__ import annotations

import os
from collections import Counter
from typing import Any

from .adapters import Settings

_jax_events: Counter[str] = Counter()


def start_torch(settings: Settings) -> None:
    import torch

    torch.set_num_threads(settings.threads)


def read_torch(device: Any) -> dict[str, Any]:
    import torch

    return {
        "device": device.type,
        "threads": torch.get_num_threads(),
        "cpu_capability": torch.backends.cpu.get_cpu_capability(),
    }


def start_inductor(settings: Settings) -> None:
    # Inductor does not quote this path for the compiler; its own default is in the temp folder.
    if settings.compile_cache and set(settings.compile_cache).isdisjoint(" '\""):
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = settings.compile_cache
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = str(settings.threads)
    # Only GPU kernels use the pool of compiler processes, which would outlive the request.
    os.environ["TORCH_WARM_POOL"] = "0"
    # Imported now so that they count as load time and memory, not as the first case's.
    import torch._dynamo
    import torch._inductor.compile_fx  # noqa: F401


def seal_inductor() -> dict[str, Any]:
    import torch

    torch._dynamo.config.error_on_recompile = True
    counters = torch._dynamo.utils.counters
    inductor = counters["inductor"]
    compiled_afresh = inductor["fxgraph_cache_miss"] or not inductor["fxgraph_cache_hit"]
    return {
        "compiled_graphs": counters["stats"]["unique_graphs"],
        "graph_breaks": sum(counters["graph_break"].values()),
        "compile_cache": "cold" if compiled_afresh else "warm",
    }


def reset_inductor() -> None:
    """Without a reset, the ninth shape would silently run eagerly."""
    import torch

    torch._dynamo.config.error_on_recompile = False
    torch.compiler.reset()
    torch._dynamo.utils.counters.clear()


def start_tensorflow(settings: Settings) -> None:
    onednn = settings.switch("onednn")
    if onednn is not None or settings.api == "low":  # Its default depends on the CPU.
        os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0" if onednn is False else "1"
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    if settings.mode == "autocluster":
        # Without the first flag, set_jit does nothing on a CPU.
        os.environ["TF_XLA_FLAGS"] = (
            "--tf_xla_cpu_global_jit --tf_xla_enable_lazy_compilation=false"
        )
    import tensorflow as tf

    if settings.mode == "autocluster":
        tf.config.optimizer.set_jit("autoclustering")
    tf.config.threading.set_intra_op_parallelism_threads(settings.threads)
    # Each inter-op thread computes too, so more than one would exceed the thread limit.
    tf.config.threading.set_inter_op_parallelism_threads(1)


def read_tensorflow(device: str) -> dict[str, Any]:
    import tensorflow as tf
    from tensorflow.python.util import _pywrap_util_port

    return {
        "device": tf.DeviceSpec.from_string(device).device_type.lower(),
        "threads": tf.config.threading.get_intra_op_parallelism_threads(),
        "onednn": _pywrap_util_port.IsMklEnabled(),
    }


def read_tf_function(function: Any) -> dict[str, Any]:
    """For a tf.function that has been called."""
    graph = function._list_all_concrete_functions()[-1]
    attributes = graph.function_def.attr
    return {
        "compiled_graphs": function.experimental_get_tracing_count(),
        "xla": "_XlaMustCompile" in attributes and attributes["_XlaMustCompile"].b,
    }


def begin_clustered_case() -> None:
    """TensorFlow hands over a function's final graph only on its first call."""
    from tensorflow.python.eager import context

    context.enable_graph_collection()


def read_clusters() -> dict[str, Any]:
    from tensorflow.python.eager import context

    functions = context.export_run_metadata().function_graphs
    context.disable_graph_collection()
    graphs = [graph for function in functions for graph in function.partition_graphs]
    clusters = sum(node.op == "_XlaRun" for graph in graphs for node in graph.node)
    return {"compiled_graphs": clusters, "xla": clusters > 0}


def start_jax(settings: Settings) -> None:
    os.environ["JAX_PLATFORMS"] = "cpu"
    # XLA sizes its thread pools by this, and ignores OMP_NUM_THREADS.
    os.environ["PJRT_NPROC"] = str(settings.threads)
    import jax

    if settings.compile_cache and settings.api == "low":
        jax.config.update("jax_compilation_cache_dir", settings.compile_cache)
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    jax.monitoring.register_event_listener(lambda event, **_: _jax_events.update([event]))


def begin_jax_case() -> None:
    _jax_events.clear()


def read_jax(device: Any) -> dict[str, Any]:
    # XLA has no call that reads the threads back.
    effective = {"device": device.platform, "threads": int(os.environ["PJRT_NPROC"])}
    hits = _jax_events["/jax/compilation_cache/cache_hits"]
    misses = _jax_events["/jax/compilation_cache/cache_misses"]
    if hits or misses:
        effective["compile_cache"] = "cold" if misses else "warm"
    return effective
