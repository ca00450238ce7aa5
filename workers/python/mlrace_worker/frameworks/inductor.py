"""The compiler behind torch.compile: its cache, its processes and its counters."""

from __future__ import annotations

import os
from typing import Any

from ..imports import Layer
from ..settings import Settings

LAYER = Layer(["torch._inductor.compile_fx"])


def start(settings: Settings) -> None:
    # Inductor does not quote this path for the compiler; its own default is in the temp folder.
    needs_quotes = any(character in settings.compile_cache for character in " '\"")
    if settings.compile_cache and not needs_quotes:
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = settings.compile_cache

    # Imported now so that they count as load time and memory, not as the first case's.
    import torch._dynamo
    import torch._inductor.compile_fx

    torch._inductor.config.compile_threads = settings.threads
    # Past its limit of eight shapes, Dynamo would run the other buckets eagerly.
    torch._dynamo.config.cache_size_limit = 64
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
