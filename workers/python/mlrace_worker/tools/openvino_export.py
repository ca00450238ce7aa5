"""Turns an ONNX graph into OpenVINO's own format."""

from __future__ import annotations

import math
from typing import Any

import openvino

from ..errors import UnsupportedError, summarize
from ..messages import Message, handles
from ..precision import Precision
from .requests import ExportRequest


@handles(ExportRequest)
def to_openvino(request: ExportRequest) -> Message:
    try:
        model = openvino.Core().read_model(request.graph)
    except RuntimeError as error:
        raise UnsupportedError(f"OpenVINO cannot read the graph: {summarize(error)}") from error
    effective = {}
    if request.settings.precision is Precision.INT8:
        import nncf

        total = _count_weights(model, "f32")
        # Where the CPU has the instructions, the runtime then quantizes activations as it runs.
        model = nncf.compress_weights(model)
        quantized = _count_weights(model, "u8", "i8")
        if not quantized:
            raise UnsupportedError("the graph has no weights to quantize")
        effective["quantized_share"] = round(quantized / total, 3)
    openvino.save_model(model, request.output, compress_to_fp16=False)
    return {"effective": effective}


def _count_weights(model: Any, *types: str) -> int:
    """Those of these types, without the zero points that NNCF adds."""
    return sum(
        math.prod(node.get_output_shape(0))
        for node in model.get_ops()
        if node.get_type_name() == "Constant"
        and node.get_output_element_type(0).get_type_name() in types
        and not node.get_friendly_name().endswith("/zero_point")
    )
