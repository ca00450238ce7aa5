"""Gives memory back, so that what a worker holds is what its step needs."""

from __future__ import annotations

import ctypes
import gc
import mmap
import re
from contextlib import suppress
from pathlib import Path

_LIBC = ctypes.CDLL(None)


def return_free_memory() -> None:
    """Collects garbage, and has the C allocator hand its free pages to the system."""
    gc.collect()
    if hasattr(_LIBC, "malloc_trim"):  # Only glibc has it.
        _LIBC.malloc_trim(0)


def _mapped_ranges() -> list[range]:
    """The readable addresses of this process that files back."""
    ranges = []
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        addresses, permissions, _, _, inode = line.split()[:5]
        if int(inode) and permissions.startswith(b"r"):  # Anonymous memory has the inode 0.
            start, stop = addresses.split(b"-")
            ranges.append(range(int(start, 16), int(stop, 16)))
    return ranges


class ResidentFiles:
    """The pages of its libraries that a process has in memory.

    A fork starts without them. It would seem hundreds of MiB smaller than a fresh process that has
    imported the same, and would fetch them in its first call.
    """

    def __init__(self) -> None:
        self._ranges: list[range] = []

    @classmethod
    def of_this_process(cls) -> ResidentFiles:
        found, page = cls(), mmap.PAGESIZE
        with suppress(OSError), open("/proc/self/pagemap", "rb", buffering=0) as pagemap:
            for mapped in _mapped_ranges():
                # A page has 8 bytes there, whose highest bit tells whether it is present.
                pagemap.seek(mapped.start // page * 8)
                highest_bytes = pagemap.read(len(mapped) // page * 8)[7::8]
                for run in re.finditer(rb"[\x80-\xff]+", highest_bytes):
                    found._ranges.append(mapped[run.start() * page : run.end() * page])
        return found

    def touch(self) -> None:
        for pages in self._ranges:
            view = memoryview((ctypes.c_char * len(pages)).from_address(pages.start))
            bytes(view[:: mmap.PAGESIZE])


class MappedFiles:
    """The parts of this process's memory that files back."""

    def __init__(self) -> None:
        self._ranges = _mapped_ranges()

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
