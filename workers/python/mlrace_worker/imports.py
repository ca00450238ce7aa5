"""What a worker imports, in layers that several workers can share through a fork."""

from __future__ import annotations

import gc
import importlib
import os
import time
from dataclasses import dataclass, field
from typing import Iterable, Mapping, Sequence

from .errors import WorkerError
from .messages import Message, handles

# These wait for work that a fork can do without: pyarrow's allocator returns memory in one.
_HARMLESS_THREADS = ("jemalloc_bg_thd",)


@dataclass(frozen=True)
class Layer:
    """Modules that the worker is sure to need, and the variables that they read as they load.

    Importing them must compute nothing, since a thread pool does not survive a fork.
    """

    modules: Sequence[str] = ()
    variables: Mapping[str, str] = field(default_factory=dict)

    def with_variables(self, **more: str) -> Layer:
        return Layer(self.modules, {**self.variables, **more})


def set_variables(layers: Iterable[Layer]) -> None:
    for layer in layers:
        os.environ.update(layer.variables)


@handles(Layer)
def import_layer(layer: Layer) -> Message:
    """Refuses if this process is then unfit to be forked."""
    start = time.perf_counter()
    set_variables([layer])
    for module in layer.modules:
        importlib.import_module(module)
    # Or each fork would walk these million objects, and so copy all their pages.
    gc.freeze()
    seconds = time.perf_counter() - start

    if threads := _threads_that_a_fork_loses():
        raise WorkerError(f"importing {layer.modules[0]} has started the threads {threads}")
    return {"seconds": seconds}


def _threads_that_a_fork_loses() -> list[str]:
    """CUDA has one too, once it is started. OpenBLAS ends its own whenever the process forks."""
    if (child := os.fork()) == 0:
        os._exit(0)
    os.waitpid(child, 0)

    names = []
    for thread in set(os.listdir("/proc/self/task")) - {str(os.getpid())}:
        with open(f"/proc/self/task/{thread}/comm") as file:
            names.append(file.read().strip())
    return [name for name in names if name not in _HARMLESS_THREADS]
