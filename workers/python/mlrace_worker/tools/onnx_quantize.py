"""Gives an ONNX graph int8 weights, and has it quantize its activations as it runs."""

from __future__ import annotations

from typing import Any

import onnx
from onnxruntime.quantization import quantize_dynamic

from .. import tensors
from ..errors import UnsupportedError
from ..messages import Message, handles
from ..models import ModelPart
from .onnx_smooth import Smoother
from .onnx_weights import load_without_gemm, quantized_share
from .requests import ExportRequest, Int8Method

_BLOCK = 128


@handles(ExportRequest)
def quantize(request: ExportRequest) -> Message:
    method = request.settings.int8
    if method is Int8Method.BLOCKS:
        _quantize_blocks(request.graph, request.output)
    elif method is Int8Method.SMOOTHED:
        if request.settings.task.part is ModelPart.GENERATION:
            raise UnsupportedError("a graph that generates cannot be smoothed")
        example = tensors.to_arrays(tensors.read(request.inputs))
        _quantize_tensors(Smoother(request.graph).smoothed(example), request.output)
    else:
        _quantize_tensors(request.graph, request.output)
    share = quantized_share(onnx.load(request.output, load_external_data=False).graph)
    if not share:
        raise UnsupportedError("the graph has no matrix products to quantize")
    return {"effective": {"quantized_share": round(share, 3)}}


def _quantize_tensors(graph: Any, output: str) -> None:
    """One scale for each activation, and one for each channel of a weight."""
    quantize_dynamic(
        graph,
        output,
        op_types_to_quantize=["MatMul", "Gemm"],
        per_channel=True,
        reduce_range=True,  # As PyTorch does: without VNNI, full-range products saturate.
        use_external_data_format=True,
        # Shape inference stops at a fused operator.
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )


def _quantize_blocks(graph: str, output: str) -> None:
    """Each block of weights and of activations gets its own scale: slower, but more exact."""
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    quantizer = MatMulNBitsQuantizer(
        load_without_gemm(graph), bits=8, block_size=_BLOCK, is_symmetric=True, accuracy_level=4
    )
    quantizer.process()
    onnx.save(quantizer.model.model, output, save_as_external_data=True, location="weights.data")
