"""Waits for the GPU through its driver, which serves every framework and the user's own code."""

from __future__ import annotations

import ctypes
import functools
from typing import Any

from .errors import WorkerError
from .step import Call


@functools.lru_cache(maxsize=None)
def _driver() -> ctypes.CDLL:
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise WorkerError(f"cannot load the CUDA driver: {error}") from None


def is_in_use() -> bool:
    """Whether this process has a CUDA context. If so, it is made current in this thread."""
    driver = _driver()
    context = ctypes.c_void_p()
    if driver.cuCtxGetCurrent(ctypes.byref(context)) == 0 and context:
        return True
    # Another thread may have made the device's primary context.
    flags, is_active = ctypes.c_uint(), ctypes.c_int()
    driver.cuDevicePrimaryCtxGetState(0, ctypes.byref(flags), ctypes.byref(is_active))
    return (
        bool(is_active)
        and driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
        and driver.cuCtxSetCurrent(context) == 0
    )


def synchronize() -> None:
    """Returns once the work of all streams is done."""
    if is_in_use() and (code := _driver().cuCtxSynchronize()):
        raise WorkerError(f"the GPU failed with CUDA error {code}")


def synchronized(call: Call) -> Call:
    """Makes `call` return only once the GPU has finished what it queued."""

    def wait_for_outputs() -> Any:
        outputs = call()
        synchronize()
        return outputs

    return wait_for_outputs
