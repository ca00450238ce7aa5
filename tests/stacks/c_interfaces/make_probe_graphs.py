"""Saves the graphs with which onnxruntime_slots.cpp tries the library."""

import sys
from pathlib import Path

import onnx
from onnx import TensorProto, helper

TYPES = {
    "F32": TensorProto.FLOAT,
    "I32": TensorProto.INT32,
    "I64": TensorProto.INT64,
    "BOOL": TensorProto.BOOL,
    "F16": TensorProto.FLOAT16,
    "F64": TensorProto.DOUBLE,
    "BF16": TensorProto.BFLOAT16,
    "I8": TensorProto.INT8,
    "I16": TensorProto.INT16,
    "U8": TensorProto.UINT8,
    "U16": TensorProto.UINT16,
    "U32": TensorProto.UINT32,
    "U64": TensorProto.UINT64,
}


def save(name, nodes, inputs, outputs):
    graph = helper.make_graph(nodes, name, inputs, outputs)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, Path(sys.argv[1]) / f"{name}.onnx")


def matrix(name, dtype):
    return helper.make_tensor_value_info(name, TYPES[dtype], ["rows", 3])


save(
    "casts",
    [helper.make_node("Cast", ["x"], [dtype], to=code) for dtype, code in TYPES.items()],
    [matrix("x", "F32"), helper.make_tensor_value_info("unused", TYPES["I64"], [5])],
    [matrix(dtype, dtype) for dtype in TYPES],
)
# Valid ONNX, for which the CPU has no kernel.
save(
    "no_kernel",
    [helper.make_node("Erf", ["x"], ["y"])],
    [matrix("x", "BF16")],
    [matrix("y", "BF16")],
)
save(
    "product",
    [helper.make_node("MatMul", ["x", "x"], ["y"])],
    [matrix("x", "F32")],
    [matrix("y", "F32")],
)
