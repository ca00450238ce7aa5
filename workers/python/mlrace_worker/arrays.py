"""Converts what a step returns into a Tensor, without importing any framework."""

from __future__ import annotations

import numbers
import struct
import sys
from typing import Any

from .errors import WorkerError
from .tensors import TYPE_CODES, Tensor

_FLOAT_DTYPES = {"float64": "F64", "float32": "F32", "float16": "F16", "bfloat16": "BF16"}


def to_tensor(value: Any) -> Tensor:
    """Arrays keep their float type. Python floats become F64, and all integers I64."""
    if hasattr(value, "detach"):
        return _from_torch(value)
    if type(value).__module__ == "cupy":
        return _from_array(value.get())  # CuPy copies to the host only when told to.
    if hasattr(value, "__array__"):
        return _from_array(value)
    if isinstance(value, (list, tuple)):
        return _from_sequence(value)
    if isinstance(value, numbers.Real):
        return _from_numbers([value], ())
    raise WorkerError(
        f"the step returned a {type(value).__name__}; return None, a number, an array, "
        "nested lists of numbers, or a dict of those"
    )


def _from_torch(value: Any) -> Tensor:
    value = value.detach().cpu()
    if str(value.dtype) != "torch.bfloat16":
        return _from_array(value.numpy())
    # numpy has no bfloat16. A view, because a copy would count in the contender's peak memory.
    data = value.contiguous().view(-1).view(sys.modules["torch"].uint8).numpy()
    return Tensor("BF16", tuple(value.shape), memoryview(data))


def _from_array(value: Any) -> Tensor:
    import numpy as np

    array = np.asarray(value)
    if array.dtype.name in _FLOAT_DTYPES:
        native = array.astype(array.dtype.newbyteorder("="), copy=False)
        # A view, because a copy would count in the contender's peak memory.
        data = memoryview(native.ravel().view("u1"))
        return Tensor(_FLOAT_DTYPES[array.dtype.name], array.shape, data)
    if array.dtype.kind in "biu":
        return Tensor("I64", array.shape, array.astype("<i8").tobytes())
    raise WorkerError(f"the step returned an array of {array.dtype}; return floats or integers")


def _from_sequence(items: list[Any] | tuple[Any, ...]) -> Tensor:
    """Stacks numbers, arrays or nested lists along a new first axis."""
    if all(isinstance(item, (int, float)) for item in items):
        return _from_numbers(list(items), (len(items),))

    rows = [to_tensor(item) for item in items]
    if any(row.shape != rows[0].shape for row in rows):
        raise WorkerError("the step returned rows of unequal shapes; return them in a dict")
    if any(row.dtype != rows[0].dtype for row in rows):
        rows = [_as_float64(row) for row in rows]
    return Tensor(rows[0].dtype, (len(rows), *rows[0].shape), b"".join(row.data for row in rows))


def _from_numbers(values: list[Any], shape: tuple[int, ...]) -> Tensor:
    fits_int64 = all(isinstance(value, int) and -(2**63) <= value < 2**63 for value in values)
    dtype = "I64" if fits_int64 else "F64"
    return Tensor(dtype, shape, struct.pack(f"<{len(values)}{TYPE_CODES[dtype]}", *values))


def _as_float64(tensor: Tensor) -> Tensor:
    if tensor.dtype == "BF16":
        return _from_array(tensor.to_numpy().astype("<f8"))
    values = struct.iter_unpack("<" + TYPE_CODES[tensor.dtype], tensor.data)
    return _from_numbers([float(value) for (value,) in values], tensor.shape)
