"""Puts what the runtimes say of a graph into the words of the reply to `inspect`."""

from __future__ import annotations

import math
import re
from collections import Counter
from typing import Any, Iterable, Sequence

_FREE = -1  # The extent of an axis that takes any.
# The lowest first, with how the runtimes' names for its types end.
_PRECISIONS = {
    "int4": ("int4", "i4", "u4", "nf4"),
    "int8": ("int8", "i8", "u8"),
    "bf16": ("bfloat16", "bf16"),
    "fp16": ("float16", "f16"),
}
_NAMED_TYPES = {
    "bool": "BOOL",
    "boolean": "BOOL",
    "double": "F64",
    "float": "F32",
    "string": "TEXT",
}
_KINDS = {"bfloat": "BF", "float": "F", "int": "I", "uint": "U"}


def describe_input(
    name: str, shape: Iterable[Any] | None = None, dtype: Any = ""
) -> dict[str, Any]:
    """One of the reply's `inputs`. Any extent but an int is free, and a string also names it."""
    extents = None if shape is None else list(shape)
    return {
        "name": name,
        "shape": extents and [one if type(one) is int and one >= 0 else _FREE for one in extents],
        "axes": [one if isinstance(one, str) else "" for one in extents or []],
        "dtype": _safetensors_type(str(dtype).lower().rpartition(".")[2]),
    }


def _safetensors_type(name: str) -> str:
    """For a name such as "int32" or "i32". Types of fewer than 16 bits travel as bytes."""
    sized = re.match(r"([a-z]+)(\d+)", name)
    if not sized:
        return _NAMED_TYPES.get(name, "")
    spelling = _KINDS.get(sized[1], sized[1].upper()) + sized[2]
    return spelling if int(sized[2]) >= 16 or spelling == "I8" else "U8"


def _precision_of(dtype: Any) -> str:
    words = (word for word, ends in _PRECISIONS.items() if str(dtype).lower().endswith(ends))
    return next(words, "fp32")


def lowest_precision(
    weights: Iterable[tuple[Any, Iterable[int]]], outputs: Sequence[Any] = ()
) -> str:
    """The lowest that a tenth of the weights have, since quantizers leave some layers alone.

    Outputs in 16-bit floats count too, as they are rounded to that whatever the weights are.
    """
    counts: Counter[str] = Counter()
    for dtype, shape in weights:
        counts[_precision_of(dtype)] += math.prod(shape)
    found = {word for word, count in counts.items() if count * 10 > sum(counts.values())}
    found |= {_precision_of(dtype) for dtype in outputs} & {"bf16", "fp16"}
    return next((word for word in _PRECISIONS if word in found), "fp32")
