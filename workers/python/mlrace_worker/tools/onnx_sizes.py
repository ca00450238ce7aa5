"""Reads from an ONNX graph how much of it a token does not read."""

from __future__ import annotations

import math
from typing import Any

import onnx

# For each operator, the inputs of which a token needs only its own row.
_TABLE_INPUTS = {
    "Gather": [0],
    "GatherBlockQuantized": [0, 2, 3],
    "RotaryEmbedding": [2, 3],
    "GroupQueryAttention": [7, 8],
}


def lookup_bytes(graph: Any) -> int:
    """What the tables take that are only looked up."""
    tables: set[str] = set()
    others: set[str] = set()
    for node in graph.node:
        for place, name in enumerate(node.input):
            is_table = place in _TABLE_INPUTS.get(node.op_type, ())
            (tables if is_table else others).add(name)
    return sum(_bytes_of(one) for one in graph.initializer if one.name in tables - others)


def _bytes_of(weight: Any) -> int:
    if weight.data_type in (onnx.TensorProto.INT4, onnx.TensorProto.UINT4):
        return int(math.prod(weight.dims) // 2)
    return int(
        math.prod(weight.dims) * onnx.helper.tensor_dtype_to_np_dtype(weight.data_type).itemsize
    )
