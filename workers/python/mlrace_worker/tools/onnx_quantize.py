"""Gives an ONNX graph int8 weights, and has it quantize its activations as it runs."""

from __future__ import annotations

from typing import Any

import onnx
from onnxruntime.quantization import quantize_dynamic

from ..errors import UnsupportedError


def quantize(request: dict[str, Any]) -> dict[str, Any]:
    quantize_dynamic(
        request["graph"],
        request["output"],
        op_types_to_quantize=["MatMul", "Gemm"],
        per_channel=True,
        reduce_range=True,  # As PyTorch does: without VNNI, full-range products saturate.
        use_external_data_format=True,
    )
    nodes = onnx.load(request["output"], load_external_data=False).graph.node
    if not any(node.op_type == "MatMulInteger" for node in nodes):
        raise UnsupportedError("the graph has no matrix products to quantize")
    return {}
