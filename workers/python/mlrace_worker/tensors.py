"""Safetensors files, with the standard library alone.

A file is an 8-byte little-endian length, a JSON header of that length, then the raw data.
"""

from __future__ import annotations

import json
import os
import struct
from dataclasses import dataclass
from typing import Any, Mapping

from .errors import InputError

# struct and numpy share these codes. Neither has bfloat16.
TYPE_CODES = {"F64": "d", "F32": "f", "F16": "e", "I64": "q", "I32": "i", "U8": "B", "BOOL": "?"}

_HEADER_LENGTH = struct.Struct("<Q")


@dataclass(frozen=True)
class Tensor:
    """An array in memory, with safetensors' name for its dtype."""

    dtype: str
    shape: tuple[int, ...]
    data: bytes | memoryview

    def to_numpy(self) -> Any:
        """A read-only view of the data; bfloat16 is widened to float32."""
        import numpy as np

        if self.dtype == "BF16":  # The upper half of a float32.
            bits = np.frombuffer(self.data, "<u2").astype("<u4") << 16
            return bits.view("<f4").reshape(self.shape)
        return np.frombuffer(self.data, "<" + TYPE_CODES[self.dtype]).reshape(self.shape)

    def to_lists(self) -> Any:
        """Nested lists of numbers, for a Python without numpy."""
        values = struct.iter_unpack("<" + TYPE_CODES[self.dtype], self.data)
        items: list[Any] = [value for (value,) in values]
        for length in reversed(self.shape):
            items = [items[start : start + length] for start in range(0, len(items), length)]
        return items[0]


@dataclass(frozen=True)
class StoredTensor:
    """A tensor that is still in its file."""

    path: str
    dtype: str
    shape: tuple[int, ...]
    offset: int
    size: int

    def read(self) -> Tensor:
        with open(self.path, "rb") as file:
            file.seek(self.offset)
            return Tensor(self.dtype, self.shape, file.read(self.size))


def as_float32(tensor: Tensor) -> Tensor:
    if tensor.dtype == "F32":
        return tensor
    return Tensor("F32", tensor.shape, tensor.to_numpy().astype("<f4").tobytes())


def to_arrays(tensors: Mapping[str, Tensor]) -> dict[str, Any]:
    return {name: tensor.to_numpy() for name, tensor in tensors.items()}


def index(path: str) -> dict[str, StoredTensor]:
    """Reads only the header, and checks that the file is as long as that says."""
    damaged = InputError(f"{path} is truncated or not a safetensors file; fetch it again")
    file_size = os.path.getsize(path)
    with open(path, "rb") as file:
        header_size = int.from_bytes(file.read(_HEADER_LENGTH.size), "little")
        data_start = _HEADER_LENGTH.size + header_size
        if data_start > file_size:
            raise damaged
        try:
            header = json.loads(file.read(header_size))
        except ValueError as error:
            raise damaged from error
    header.pop("__metadata__", None)

    stored = {}
    for name, entry in header.items():
        begin, end = entry["data_offsets"]
        if data_start + end > file_size:
            raise damaged
        shape = tuple(entry["shape"])
        stored[name] = StoredTensor(path, entry["dtype"], shape, data_start + begin, end - begin)
    return stored


def read(path: str) -> dict[str, Tensor]:
    return {name: stored.read() for name, stored in index(path).items()}


def header(
    layout: Mapping[str, tuple[str, tuple[int, ...], int]], framework: str = ""
) -> tuple[bytes, dict[str, int]]:
    """A file's start, for tensors of these dtypes, shapes and sizes; and where each one belongs."""
    entries: dict[str, Any] = {"__metadata__": {"format": framework}} if framework else {}
    offset = 0
    for name, (dtype, shape, size) in layout.items():
        entries[name] = {"dtype": dtype, "shape": shape, "data_offsets": [offset, offset + size]}
        offset += size

    text = json.dumps(entries).encode()
    text += b" " * (-len(text) % 8)  # Aligns the data for readers that map the file.
    start = _HEADER_LENGTH.pack(len(text)) + text
    return start, {name: len(start) + entries[name]["data_offsets"][0] for name in layout}


def write(path: str, tensors: Mapping[str, Tensor]) -> None:
    layout = {name: (one.dtype, one.shape, len(one.data)) for name, one in tensors.items()}
    with open(path, "wb") as file:
        file.write(header(layout)[0])
        for tensor in tensors.values():
            file.write(tensor.data)
