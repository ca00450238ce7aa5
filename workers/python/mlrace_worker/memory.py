"""Gives memory back, so that what a worker holds is what its step needs."""

from __future__ import annotations

import ctypes
import gc
import mmap
from pathlib import Path

_LIBC = ctypes.CDLL(None)


def return_free_memory() -> None:
    """Collects garbage, and has the C allocator hand its free pages to the system."""
    gc.collect()
    if hasattr(_LIBC, "malloc_trim"):  # Only glibc has it.
        _LIBC.malloc_trim(0)


class MappedFiles:
    """The parts of this process's memory that files back."""

    def __init__(self) -> None:
        self._ranges = []
        for line in Path("/proc/self/maps").read_bytes().splitlines():
            addresses, _, _, _, inode = line.split()[:5]
            if int(inode):  # Anonymous memory has the inode 0.
                start, stop = addresses.split(b"-")
                self._ranges.append(range(int(start, 16), int(stop, 16)))

    def evict(self, address: int, size: int) -> None:
        """Drops the whole pages of this range from memory, if a file backs them.

        Without this, a weight that has been copied out of its file would count twice.
        """
        page = mmap.PAGESIZE
        start = (address + page - 1) // page * page
        stop = (address + size) // page * page
        is_mapped = any(start in mapped and stop <= mapped.stop for mapped in self._ranges)
        if start < stop and is_mapped:
            _LIBC.madvise(ctypes.c_void_p(start), ctypes.c_size_t(stop - start), mmap.MADV_DONTNEED)
