"""Keeps one case's memory from being counted in the next."""

import ctypes
import gc


def return_free_memory() -> None:
    gc.collect()
    malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)  # Only glibc has it.
    if malloc_trim is not None:
        malloc_trim(0)
