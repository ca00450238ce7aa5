"""Gives an ONNX graph weights of 8 or 4 bits, and activations of 8."""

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
from ..precision import Precision
from . import calibration
from .onnx_sizes import lookup_bytes
from .onnx_smooth import Smoother
from .onnx_weights import load_without_gemm, observer, quantized_share, weighted_nodes
from .requests import ExportRequest, Int8Method

_BLOCK = 128
_SMALL_BLOCK = 32  # For 4 bits, and for the outliers among a decoder's activations.
_ROWS_TO_SMOOTH_BY = 16  # All their activations are in memory at once.


@handles(ExportRequest)
def quantize(request: ExportRequest) -> Message:
    generates = request.settings.task.part is ModelPart.GENERATION
    method = request.settings.int8 or (Int8Method.BLOCKS if generates else Int8Method.PLAIN)
    learns = method in (Int8Method.SMOOTHED, Int8Method.STATIC) or request.settings.keep
    if learns and generates:
        raise UnsupportedError("a graph that generates cannot be smoothed or calibrated")
    if method is Int8Method.SMOOTHED:
        batch = tensors.to_arrays(tensors.read(request.inputs))
        few = {name: rows[:_ROWS_TO_SMOOTH_BY] for name, rows in batch.items()}
        model = Smoother(request.graph).smoothed(few)
    else:
        model = load_without_gemm(request.graph)
    kept = _kept_nodes(model, request)
    if request.settings.precision is Precision.INT4:
        # As in the other quantizers, a language model's head keeps 8 bits.
        head = [node.name for node in weighted_nodes(model.graph, ["MatMul"])[-1:] if generates]
        model = _in_blocks(model, 4, _SMALL_BLOCK, head)
        _save(_in_blocks(model, 8, _SMALL_BLOCK, []) if head else model, request.output)
    elif method is Int8Method.BLOCKS:
        _save(_in_blocks(model, 8, _SMALL_BLOCK if generates else _BLOCK, kept), request.output)
    elif method is Int8Method.STATIC:
        _quantize_static(model, kept, request)
    else:
        _quantize_tensors(model, kept, request)
    graph = onnx.load(request.output, load_external_data=False).graph
    share = quantized_share(graph)
    if not share:
        raise UnsupportedError("the graph has no matrix products to quantize")
    return {"effective": {"quantized_share": round(share, 3), "lookup_bytes": lookup_bytes(graph)}}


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
        reduce_range=request.settings.bits < 8,
        use_external_data_format=True,
        **({} if len(convolutions) > len(products) else options),
    )


def _quantize_tensors(graph: Any, kept: list[str], request: ExportRequest) -> None:
    """One scale for each activation, and one for each channel of a weight."""
    quantize_dynamic(
        graph,
        request.output,
        op_types_to_quantize=["MatMul", "Gemm"],
        nodes_to_exclude=kept,
        per_channel=True,
        reduce_range=request.settings.bits < 8,
        use_external_data_format=True,
        # Shape inference stops at a fused operator.
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )


def _in_blocks(graph: Any, bits: int, block: int, kept: list[str]) -> Any:
    """Each block of weights and of activations gets its own scale: slower, but more exact."""
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    quantizer = MatMulNBitsQuantizer(
        graph,
        bits=bits,
        block_size=block,
        is_symmetric=True,
        accuracy_level=4,
        nodes_to_exclude=kept,
    )
    quantizer.process()
    return quantizer.model.model


def _save(graph: Any, output: str) -> None:
    onnx.save(graph, output, save_as_external_data=True, location="weights.data")
