"""Turns the user's .npz or .npy file into safetensors."""

from __future__ import annotations

import zipfile
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import tensors
from ..errors import InputError, summarize
from ..messages import Message, handles

# numpy saves the types of ml_dtypes as raw bytes. Those of two bytes are bfloat16.
_OTHER_TYPES = {"b1": "BOOL", "V1": "U8", "f1": "U8", "V2": "BF16"}


@dataclass(frozen=True)
class ArraysRequest:
    path: str
    output: str


@handles(ArraysRequest)
def read_arrays(request: ArraysRequest) -> Message:
    try:
        loaded = np.load(request.path, allow_pickle=False)
        arrays = {"arr_0": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        cause = "it holds no plain arrays" if "pickle" in str(error) else summarize(error)
        raise InputError(f"cannot read {request.path}: {cause}; save it with numpy.savez") from None
    tensors.write(request.output, {name: _to_tensor(name, one) for name, one in arrays.items()})
    return {}


def _to_tensor(name: str, array: Any) -> tensors.Tensor:
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "biufSUV":
        raise InputError(f"'{name}' in --inputs holds neither real numbers nor text; leave it out")
    if array.dtype.kind == "U":
        array = np.asarray(np.char.encode(array))
    if array.dtype.kind == "S":
        return tensors.Tensor("U8", (*array.shape, array.itemsize), array.tobytes())
    code = f"{array.dtype.kind}{array.itemsize}"
    dtype = _OTHER_TYPES.get(code, f"{array.dtype.kind.upper()}{8 * array.itemsize}")
    return tensors.Tensor(dtype, array.shape, array.astype(array.dtype.newbyteorder("<")).tobytes())
