"""JAX's platform, threads, TF32 and compilation cache."""

from __future__ import annotations

import os
from collections import Counter
from typing import Any

from ..imports import Layer
from ..precision import Precision, probe_tf32
from ..profiling import xla
from ..settings import Api, Settings
from ..techniques import Use
from . import Framework, require_gpu, transformers_variables

_MATMUL_PRECISIONS = {Precision.FP32: "float32", Precision.TF32: "tensorfloat32"}
_events: Counter[str] = Counter()  # What JAX has reported since the case began.


def layer(settings: Settings) -> Layer:
    # Left to choose, it tries the GPU and falls back to the CPU, which `start` checks.
    platforms = "" if settings.on_gpu else "cpu"
    return Layer(["jax"], {**transformers_variables(Framework.JAX), "JAX_PLATFORMS": platforms})


def start(settings: Settings) -> None:
    """Call before JAX computes anything."""
    os.environ["XLA_PYTHON_CLIENT_MEM_FRACTION"] = "1"  # Or it would run out at 75% of the card.
    # XLA sizes its thread pools by this, and ignores OMP_NUM_THREADS.
    os.environ["PJRT_NPROC"] = str(settings.threads)
    if settings.profile_dir:
        xla.dump_programs(settings.profile_dir)
    import jax

    from ..techniques.jax_steps import configure_jax

    if settings.replicas > 1 and not settings.on_gpu:
        jax.config.update("jax_num_cpu_devices", settings.replicas)
    if settings.on_gpu:
        require_gpu(f"JAX {jax.__version__}", jax.default_backend() == "gpu")
    # XLA dumps only what it compiles.
    keeps_code = settings.api is Api.LOW and not settings.profile_dir
    configure_jax(settings.compile_cache if keeps_code else "", matmul_precision(settings))
    jax.monitoring.register_event_listener(lambda event, **_: _events.update([event]))


def matmul_precision(settings: Settings) -> str | None:
    return _MATMUL_PRECISIONS.get(settings.precision) if settings.on_gpu else None


def attention_fusion(settings: Settings) -> Use | None:
    """cuDNN's kernel takes only 16 bits."""
    if settings.options.get("attention") != "fused":
        return None
    from ..techniques.jax_attention import fuse_attention

    has_kernel = settings.on_gpu and settings.precision.compute_dtype != "float32"
    return Use(fuse_attention, "cudnn" if has_kernel else "xla")


def begin_case() -> None:
    """Counts the cache's hits and misses afresh."""
    _events.clear()


def read_back(device: Any) -> dict[str, Any]:
    """The keys of `effective` for a step that ran on this jax.Device."""
    # XLA has no call that reads the threads back.
    effective = {"device": device.platform, "threads": int(os.environ["PJRT_NPROC"])}
    hits = _events["/jax/compilation_cache/cache_hits"]
    misses = _events["/jax/compilation_cache/cache_misses"]
    if hits or misses:
        effective["compile_cache"] = "cold" if misses else "warm"
    if device.platform == "gpu":
        import jax

        effective.update(
            device="cuda",
            tf32=jax.config.jax_default_matmul_precision != _MATMUL_PRECISIONS[Precision.FP32],
            tf32_probe=probe_tf32(jax.numpy.matmul),
        )
    return effective
