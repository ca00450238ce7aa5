"""Exports the model as an ONNX graph with dynamic batch and sequence."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import onnx
import torch

from ..errors import UnsupportedError
from ..messages import Message, handles
from ..models import ModelPart
from ..step import MODEL_OUTPUT
from . import onnx_attention, onnx_decoder
from .exporting import first_that_works, free_axes, load_backbone
from .requests import ExportRequest, OnnxAttention


@handles(ExportRequest)
def export(request: ExportRequest) -> Message:
    if request.format != "onnx":
        raise UnsupportedError(f"cannot export to {request.format}, only to onnx")
    path = Path(request.output, "model.onnx")
    path.parent.mkdir(parents=True, exist_ok=True)
    is_fused = request.settings.attention is OnnxAttention.FUSED
    if request.settings.task.part is ModelPart.GENERATION:
        if is_fused:
            raise UnsupportedError("only the graph of --task forward has fused attention")
        return first_that_works("ONNX", [onnx_decoder.exporter(request, path)])
    if is_fused:
        return first_that_works("ONNX", [lambda: _export_fused(request, path)])

    # ONNX Runtime fuses the tracer's graphs best. Both trace eager attention: opset 23's fused
    # operators are no faster on the CPU, and its RotaryEmbedding fails on Llama at batch 2.
    backbone, inputs = load_backbone(request, "eager")
    return first_that_works(
        "ONNX",
        [
            lambda: _export_with_tracer(backbone, inputs, path),
            lambda: _export_with_dynamo(backbone, inputs, path),
        ],
    )


def _export_fused(request: ExportRequest, path: Path) -> None:
    _export_with_tracer(*load_backbone(request, onnx_attention.register()), path)
    nodes = onnx.load(path, load_external_data=False).graph.node
    if not any(node.op_type == onnx_attention.OPERATOR for node in nodes):
        raise UnsupportedError("it has no attention that can be fused")


def _export_with_dynamo(backbone: Any, inputs: dict[str, Any], path: Path) -> None:
    torch.onnx.export(
        backbone,
        tuple(inputs.values()),
        path,
        dynamo=True,
        verbose=False,
        input_names=list(inputs),
        output_names=[MODEL_OUTPUT],
        dynamic_shapes=(tuple(map(free_axes, inputs.values())),),
    )


def _export_with_tracer(backbone: Any, inputs: dict[str, Any], path: Path) -> None:
    axes = {name: free_axes(tensor) for name, tensor in inputs.items()}
    output_axes = max(axes.values(), key=len)  # It has a sequence if any input has.
    torch.onnx.export(
        backbone,
        tuple(inputs.values()),
        str(path),
        dynamo=False,
        opset_version=17,
        input_names=list(inputs),
        output_names=[MODEL_OUTPUT],
        dynamic_axes={**axes, MODEL_OUTPUT: output_axes},
    )
