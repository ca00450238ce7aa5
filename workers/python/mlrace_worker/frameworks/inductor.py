"""The compiler behind torch.compile: its cache, its processes and its counters."""

from __future__ import annotations

from typing import Any

from ..imports import Layer
from ..settings import Settings

LAYER = Layer(["torch._inductor.compile_fx"])


def start(settings: Settings, freezing: bool = False) -> None:
    from ..techniques.torch_calls import configure_inductor

    configure_inductor(settings.compile_cache, freezing)
    # Imported now so that they count as load time and memory, not as the first case's.
    import torch._inductor.compile_fx

    torch._inductor.config.compile_threads = settings.threads
    if settings.profile_dir:
        from ..profiling import inductor_marks

        inductor_marks.install()


def seal() -> dict[str, Any]:
    """Makes a recompilation an error, and tells what has been compiled."""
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


def reset() -> None:
    """Forgets a case. Dynamo compiles a function only so often, then runs it eagerly."""
    import torch

    torch._dynamo.config.error_on_recompile = False
    torch.compiler.reset()
    torch._dynamo.utils.counters.clear()
