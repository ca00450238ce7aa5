"""What each framework's own profiler saw of one call. mlrace maps it to the model's modules."""

from __future__ import annotations

import time
from enum import Enum
from typing import Any, Callable, Mapping, NamedTuple, Sequence

from ..step import Call

# `note(path, output)` is told of each module that has run, within the compiled step.
Note = Callable[[str, Any], None]


class Pass(str, Enum):
    """Only a step that trains has more than the main one."""

    MAIN = "main"
    BACKWARD = "backward"
    OPTIMIZER = "optimizer"


class Operator(NamedTuple):
    """One run of a kernel. It holds no other."""

    name: str
    scopes: Sequence[str]  # Where in the model it comes from; several if it is fused.
    phase: Pass
    start_ns: int
    ns: int
    is_fallback: bool = False  # Whether the framework has a faster kernel for it.


class Profile(NamedTuple):
    """One call, as it ran under the profiler."""

    wall_ns: int
    operators: Sequence[Operator]


def time_call(call: Call) -> int:
    start = time.perf_counter_ns()
    call()
    return time.perf_counter_ns() - start


def main_output(outputs: Any) -> Any:
    """The first array of floats in what a module returns, or None."""
    if hasattr(outputs, "dtype") and hasattr(outputs, "shape"):
        return outputs if "float" in str(outputs.dtype) else None
    if isinstance(outputs, Mapping):
        outputs = list(outputs.values())
    for item in outputs if isinstance(outputs, (list, tuple)) else ():
        found = main_output(item)
        if found is not None:
            return found
    return None
