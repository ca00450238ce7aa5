"""Has Inductor write torch_profile's marks between the kernels that it generates."""

from __future__ import annotations

import re
from typing import Any

import torch
from torch._inductor.scheduler import Scheduler
from torch._inductor.virtualized import V

from .torch_profile import MARK

_KERNELS = re.compile(r"mm\b|linear|conv(?!ert)|attention")


def install() -> None:
    """Call before compiling. The changed config keeps this code apart in the cache."""
    torch._inductor.config.cpp.enable_kernel_profile = True
    enter_context, flush = Scheduler.enter_context, Scheduler.flush
    pending: set[str] = set()

    def write_mark(paths: set[str]) -> None:
        name = MARK + " ".join(sorted(paths))
        V.graph.wrapper_code.writeline(
            f"with torch._C._profiler._RecordFunctionFast({name!r}): pass"
        )

    # The loops of several nodes wait for a flush, and then become one kernel.
    def flush_with_mark(scheduler: Any) -> None:
        if pending:
            write_mark(pending)
            pending.clear()
        flush(scheduler)

    def enter_with_mark(scheduler: Any, node: Any) -> None:
        if node.is_extern():
            scheduler.flush()
            write_mark(_paths_of(node))
        else:
            pending.update(_paths_of(node))
        enter_context(scheduler, node)

    Scheduler.enter_context, Scheduler.flush = enter_with_mark, flush_with_mark


def _paths_of(node: Any) -> set[str]:
    origins = [origin for part in node.get_nodes() for origin in part.node.origins]
    if node.is_extern():  # Its other origins only made views of its inputs.
        origins = [one for one in origins if _KERNELS.search(str(one.target))] or origins
    stacks = (
        one.meta.get("nn_module_stack") or one.meta.get("fwd_nn_module_stack") for one in origins
    )
    return {re.sub(r"\W+", ".", list(stack.values())[-1][0]) for stack in stacks if stack}
