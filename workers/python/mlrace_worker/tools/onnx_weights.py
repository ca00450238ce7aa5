"""Lays an ONNX graph's weights open to the quantizers, and reads back what they took."""

from __future__ import annotations

import math
import tempfile
from pathlib import Path
from typing import Any, Callable, Mapping, Sequence

import onnx
import onnxruntime
from onnxruntime.quantization.onnx_model import ONNXModel


def load_without_gemm(path: str) -> Any:
    """The quantizers look only for MatMul, but GPT-2's layers are exported as Gemm."""
    model = ONNXModel(onnx.load(path))
    model.replace_gemm_with_matmul()
    return model.model


def observer(model: Any, names: Sequence[str]) -> Callable[[Mapping[str, Any]], list[Any]]:
    """A function that runs the model on some inputs, and returns the values of these names."""
    shown = onnx.ModelProto()
    shown.CopyFrom(model)
    shown.graph.output.extend(onnx.ValueInfoProto(name=name) for name in dict.fromkeys(names))
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(shown, Path(folder, "model.onnx"), save_as_external_data=True)
        session = onnxruntime.InferenceSession(Path(folder, "model.onnx"))
    taken = [one.name for one in session.get_inputs()]
    return lambda inputs: session.run(list(names), {name: inputs[name] for name in taken})


def weighted_nodes(graph: Any, kinds: Sequence[str]) -> list[Any]:
    weights = {weight.name for weight in graph.initializer}
    return [node for node in graph.node if node.op_type in kinds and node.input[1] in weights]


def quantized_share(graph: Any) -> float:
    """How many of the graph's weights are in int8 products, as a share of all, tables included."""
    sizes = {weight.name: math.prod(weight.dims) for weight in graph.initializer}
    quantized = {}
    scales = set()
    for node in graph.node:
        if node.op_type == "MatMulNBits":  # Its weights are padded to whole blocks.
            quantized[node.input[1]] = math.prod(
                a.i for a in node.attribute if a.name in ("K", "N")
            )
            scales.update(node.input[2:])
        elif node.op_type == "MatMulInteger" and node.input[1] in sizes:
            quantized[node.input[1]] = sizes[node.input[1]]
            scales.update((node.input[3], node.input[3].replace("_zero_point", "_scale")))
        elif node.op_type == "DequantizeLinear" and node.input[0] in sizes:
            quantized[node.input[0]] = sizes[node.input[0]]
            scales.update(node.input[1:])
    others = sum(size for name, size in sizes.items() if name not in {*quantized, *scales})
    return sum(quantized.values()) / max(1, sum(quantized.values()) + others)
