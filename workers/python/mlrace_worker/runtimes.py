"""Starts each framework under a case's settings, and reads them back; for Keras's backends too."""

from __future__ import annotations

import os
from collections import Counter
from typing import Any

from . import precision
from .adapters import Settings
from .errors import UnsupportedError

_JAX_PRODUCTS = {"fp32": "float32", "tf32": "tensorfloat32"}
_jax_events: Counter[str] = Counter()


def _require_gpu(framework: str, found: Any) -> None:
    if not found:
        raise UnsupportedError(
            f"{framework} sees no GPU; it needs a CUDA build that suits the driver"
        )


def start_torch(settings: Settings) -> None:
    import torch

    torch.set_num_threads(settings.threads)
    if settings.on_gpu:
        _require_gpu(f"PyTorch {torch.__version__}", torch.cuda.is_available())
        # By default cuDNN has TF32 on, and matrix products have it off.
        for backend in (torch.backends.cuda.matmul, torch.backends.cudnn):
            backend.allow_tf32 = settings.precision == "tf32"


def read_torch(device: Any) -> dict[str, Any]:
    import torch

    effective = {"device": device.type, "threads": torch.get_num_threads()}
    if device.type == "cpu":
        return {**effective, "cpu_capability": torch.backends.cpu.get_cpu_capability()}

    def multiply(*arrays: Any) -> Any:
        return torch.matmul(*(torch.tensor(array, device=device) for array in arrays)).cpu()

    return {
        **effective,
        "tf32": torch.backends.cuda.matmul.allow_tf32 or torch.backends.cudnn.allow_tf32,
        "tf32_probe": precision.probe_tf32(multiply),
    }


def start_inductor(settings: Settings) -> None:
    # Inductor does not quote this path for the compiler; its own default is in the temp folder.
    if settings.compile_cache and set(settings.compile_cache).isdisjoint(" '\""):
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = settings.compile_cache
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = str(settings.threads)
    # Only GPU kernels use the pool of compiler processes, so it starts only on demand.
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
    effective = {
        "compiled_graphs": counters["stats"]["unique_graphs"],
        "graph_breaks": sum(counters["graph_break"].values()),
        "compile_cache": "cold" if compiled_afresh else "warm",
    }
    if torch.cuda.is_initialized():
        from torch._inductor import async_compile, cudagraph_trees

        async_compile.shutdown_compile_workers()
        recorder = cudagraph_trees.get_manager(0, create_if_none_exists=False)
        effective["cuda_graphs"] = bool(recorder and list(recorder.get_roots()))
    return effective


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
    if not settings.on_gpu:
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
    # Each inter-op thread computes too, so more than one a replica would exceed the limit.
    tf.config.threading.set_inter_op_parallelism_threads(settings.replicas)
    if settings.on_gpu:
        _require_gpu(f"TensorFlow {tf.__version__}", tf.config.list_physical_devices("GPU"))
        tf.config.experimental.enable_tensor_float_32_execution(settings.precision == "tf32")


def read_tensorflow(device: str) -> dict[str, Any]:
    import tensorflow as tf
    from tensorflow.python.util import _pywrap_util_port

    effective = {"threads": tf.config.threading.get_intra_op_parallelism_threads()}
    if tf.DeviceSpec.from_string(device).device_type == "CPU":
        return {**effective, "device": "cpu", "onednn": _pywrap_util_port.IsMklEnabled()}
    return {
        **effective,
        "device": "cuda",
        "tf32": tf.config.experimental.tensor_float_32_execution_enabled(),
        "tf32_probe": precision.probe_tf32(tf.matmul),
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
    # Left to choose, it tries the GPU and falls back to the CPU, which is checked below.
    os.environ["JAX_PLATFORMS"] = "" if settings.on_gpu else "cpu"
    os.environ["XLA_PYTHON_CLIENT_MEM_FRACTION"] = "1"  # Or it would run out at 75% of the card.
    # XLA sizes its thread pools by this, and ignores OMP_NUM_THREADS.
    os.environ["PJRT_NPROC"] = str(settings.threads)
    import jax

    if settings.replicas > 1 and not settings.on_gpu:
        jax.config.update("jax_num_cpu_devices", settings.replicas)
    if settings.on_gpu:
        _require_gpu(f"JAX {jax.__version__}", jax.default_backend() == "gpu")
        if settings.precision in _JAX_PRODUCTS:
            jax.config.update("jax_default_matmul_precision", _JAX_PRODUCTS[settings.precision])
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
    if device.platform == "gpu":
        import jax

        effective.update(
            device="cuda",
            tf32=jax.config.jax_default_matmul_precision != _JAX_PRODUCTS["fp32"],
            tf32_probe=precision.probe_tf32(jax.numpy.matmul),
        )
    return effective
