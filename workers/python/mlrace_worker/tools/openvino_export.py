"""Turns an ONNX graph into OpenVINO's own format."""

from __future__ import annotations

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
    if request.settings.precision is Precision.INT8:
        import nncf

        # Where the CPU has the instructions, the runtime then quantizes activations as it runs.
        model = nncf.compress_weights(model)
        if not any(map(_is_int8, model.get_ops())):
            raise UnsupportedError("the graph has no weights to quantize")
    openvino.save_model(model, request.output, compress_to_fp16=False)
    return {}


def _is_int8(node: Any) -> bool:
    is_weight = node.get_type_name() == "Constant"
    return is_weight and node.get_output_element_type(0).get_type_name() in ("u8", "i8")
