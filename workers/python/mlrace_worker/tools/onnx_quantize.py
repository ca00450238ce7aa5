"""Gives an ONNX graph int8 weights and activations."""

from __future__ import annotations

from typing import Any, Sequence

import onnx
from onnxruntime.quantization import (
    CalibrationDataReader,
    QuantType,
    quantize_dynamic,
    quantize_static,
)

from .. import tensors
from ..errors import UnsupportedError
from ..messages import Message, handles
from ..models import ModelPart
from . import calibration
from .onnx_smooth import Smoother
from .onnx_weights import load_without_gemm, observer, quantized_share, weighted_nodes
from .requests import ExportRequest, Int8Method

_BLOCK = 128


@handles(ExportRequest)
def quantize(request: ExportRequest) -> Message:
    method = request.settings.int8
    learns = method in (Int8Method.SMOOTHED, Int8Method.STATIC) or request.settings.keep
    if learns and request.settings.task.part is ModelPart.GENERATION:
        raise UnsupportedError("a graph that generates cannot be smoothed or calibrated")
    if method is Int8Method.SMOOTHED:
        model = Smoother(request.graph).smoothed(tensors.to_arrays(tensors.read(request.inputs)))
    else:
        model = load_without_gemm(request.graph)
    kept = _kept_nodes(model, request)
    if method is Int8Method.BLOCKS:
        _quantize_blocks(model, kept, request.output)
    elif method is Int8Method.STATIC:
        _quantize_static(model, kept, request)
    else:
        _quantize_tensors(model, kept, request.output)
    share = quantized_share(onnx.load(request.output, load_external_data=False).graph)
    if not share:
        raise UnsupportedError("the graph has no matrix products to quantize")
    return {"effective": {"quantized_share": round(share, 3)}}


def _kept_nodes(model: Any, request: ExportRequest) -> list[str]:
    if not request.settings.keep:
        return []
    kinds = ("MatMul", "Conv") if request.settings.int8 is Int8Method.STATIC else ("MatMul",)
    nodes = weighted_nodes(model.graph, kinds)
    return calibration.most_sensitive(
        [node.name for node in nodes],
        request.settings.keep,
        calibration.rows_in(request.inputs),
        observer(model, [node.input[0] for node in nodes]),
    )


class _Rows(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, model: Any, rows: Sequence[calibration.Row]) -> None:
        self._rows = ({one.name: row[one.name] for one in model.graph.input} for row in rows)

    def get_next(self) -> Any:
        return next(self._rows, None)


def _quantize_static(model: Any, kept: list[str], request: ExportRequest) -> None:
    """Each activation's scale is fixed, from its range on the examples."""
    convolutions, products = (weighted_nodes(model.graph, [kind]) for kind in ("Conv", "MatMul"))
    # A convolutional network stays in integers from layer to layer, and a transformer cannot.
    options = {
        "op_types_to_quantize": ["MatMul"],
        "nodes_to_quantize": [node.name for node in products],
        "extra_options": {"OpTypesToExcludeOutputQuantization": ["MatMul"]},
    }
    quantize_static(
        model,
        request.output,
        _Rows(model, calibration.rows_in(request.inputs)),
        activation_type=QuantType.QUInt8,
        nodes_to_exclude=kept,
        per_channel=True,
        reduce_range=True,
        use_external_data_format=True,
        **({} if len(convolutions) > len(products) else options),
    )


def _quantize_tensors(graph: Any, kept: list[str], output: str) -> None:
    """One scale for each activation, and one for each channel of a weight."""
    quantize_dynamic(
        graph,
        output,
        op_types_to_quantize=["MatMul", "Gemm"],
        nodes_to_exclude=kept,
        per_channel=True,
        reduce_range=True,  # As PyTorch does: without VNNI, full-range products saturate.
        use_external_data_format=True,
        # Shape inference stops at a fused operator.
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )


def _quantize_blocks(graph: Any, kept: list[str], output: str) -> None:
    """Each block of weights and of activations gets its own scale: slower, but more exact."""
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    quantizer = MatMulNBitsQuantizer(
        graph, bits=8, block_size=_BLOCK, is_symmetric=True, accuracy_level=4, nodes_to_exclude=kept
    )
    quantizer.process()
    onnx.save(quantizer.model.model, output, save_as_external_data=True, location="weights.data")
