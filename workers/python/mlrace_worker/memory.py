"""Gives memory back, so that what a worker holds is what its step needs."""

from __future__ import annotations

import ctypes
import gc
import mmap
from pathlib import Path

_LIBC = ctypes.CDLL(None)


def return_free_memory() -> None:
    gc.collect()
    if hasattr(_LIBC, "malloc_trim"):  # Only glibc has it.
        _LIBC.malloc_trim(0)


class MappedFiles:
    """The parts of this process's memory that files back."""

    def __init__(self) -> None:
        self._ranges = []
        for line in Path("/proc/self/maps").read_bytes().splitlines():
            addresses, _, _, _, inode = line.split()[:5]
            if int(inode):
                self._ranges.append(range(*(int(end, 16) for end in addresses.split(b"-"))))

    def evict(self, address: int, size: int) -> None:
        """Without this, a weight that has been copied out of its file would count twice."""
        start = address + -address % mmap.PAGESIZE
        length = (address + size - start) // mmap.PAGESIZE * mmap.PAGESIZE
        if length > 0 and any(
            start in part and start + length <= part.stop for part in self._ranges
        ):
            _LIBC.madvise(ctypes.c_void_p(start), ctypes.c_size_t(length), mmap.MADV_DONTNEED)
