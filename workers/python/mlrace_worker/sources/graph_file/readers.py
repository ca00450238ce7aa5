"""What a graph file takes, and in which precision, as the runtime that reads it tells."""

from __future__ import annotations

import math
import sys
import zipfile
from collections import Counter
from pathlib import Path
from typing import Any, Iterable

from ...frameworks import locate_package

_FREE = -1  # The extent of an axis that takes any.
# The lowest first, with how the runtimes' names for its types end.
_PRECISIONS = {
    "int4": ("int4", "i4", "u4", "nf4"),
    "int8": ("int8", "i8", "u8"),
    "bf16": ("bfloat16", "bf16"),
    "fp16": ("float16", "f16"),
}
_GGUF_PRECISIONS = {"f32": "fp32", "f16": "fp16", "q8_0": "int8"}


def _input(name: str, shape: Iterable[Any] | None, dtype: Any = "") -> dict[str, Any]:
    """One of the reply's `inputs`. Any extent but a positive int is taken to be free."""
    extents = None
    if shape is not None:
        extents = [extent if type(extent) is int and extent > 0 else _FREE for extent in shape]
    is_whole = any(word in str(dtype).lower() for word in ("int", "bool", "i32", "i64"))
    return {"name": name, "shape": extents, "is_whole": is_whole}


def _precision(weights: Iterable[tuple[Any, Iterable[int]]]) -> str:
    """The lowest that a tenth of the weights have, since quantizers leave some layers alone."""
    counts: Counter[str] = Counter()
    for dtype, shape in weights:
        words = (word for word, ends in _PRECISIONS.items() if str(dtype).lower().endswith(ends))
        counts[next(words, "fp32")] += math.prod(shape)
    total = sum(counts.values())
    return next((word for word in _PRECISIONS if counts[word] * 10 > total), "fp32")


def _read_onnx(path: str) -> dict[str, Any]:
    import onnx

    graph = onnx.load(path, load_external_data=False).graph
    if not graph.node:
        raise ValueError("it holds no graph")
    name_of = onnx.TensorProto.DataType.Name
    weights = {weight.name for weight in graph.initializer}  # Older graphs list them as inputs.
    inputs = []
    for port in graph.input:
        kind = port.type.tensor_type
        shape = [axis.dim_value for axis in kind.shape.dim] if kind.HasField("shape") else None
        if port.name not in weights:
            inputs.append(_input(port.name, shape, name_of(kind.elem_type)))
    return {
        "inputs": inputs,
        "generates": any(port["name"].startswith("past_key_values.") for port in inputs),
        "precision": _precision((name_of(w.data_type), w.dims) for w in graph.initializer),
    }


def _read_openvino(path: str) -> dict[str, Any]:
    import openvino

    model = openvino.Core().read_model(path)
    inputs = []
    for port in model.inputs:
        shape = None
        if port.partial_shape.rank.is_static:
            shape = [axis.get_length() if axis.is_static else _FREE for axis in port.partial_shape]
        # A graph that came from TensorFlow has the output's index after each name.
        name = port.any_name[:-2] if port.any_name.endswith(":0") else port.any_name
        inputs.append(_input(name, shape, port.element_type.get_type_name()))
    weights = [node.output(0) for node in model.get_ops() if node.get_type_name() == "Constant"]
    types = ((weight.element_type.get_type_name(), weight.shape) for weight in weights)
    return {"inputs": inputs, "precision": _precision(types)}


def _read_saved_model(path: str) -> dict[str, Any]:
    import tensorflow as tf

    model = tf.saved_model.load(path)  # Kept, since a signature holds its variables only weakly.
    signature = model.signatures["serving_default"]
    _positional, by_name = signature.structured_input_signature
    inputs = []
    for name, spec in by_name.items():
        shape = None if spec.shape.rank is None else spec.shape
        inputs.append(_input(name, shape, spec.dtype))
    types = ((weight.dtype.name, weight.shape) for weight in signature.variables)
    return {"inputs": inputs, "precision": _precision(types)}


def _read_torch(path: str) -> dict[str, Any]:
    """A TorchScript archive, an AOTInductor package or an exported program."""
    import torch

    if path.lower().endswith(".pt"):
        from torch.jit._serialization import load

        module = load(path, map_location="cpu")
        arguments = module.forward.schema.arguments[1:]
        return {
            "inputs": [_input(one.name, None) for one in arguments if not one.has_default_value()],
            "precision": _precision((weight.dtype, weight.shape) for weight in module.parameters()),
        }
    with zipfile.ZipFile(path) as archive:
        if any("/aotinductor/" in name for name in archive.namelist()):
            return {"inputs": [], "precision": "fp32"}  # Compiled code tells neither.
    program = torch.export.load(path)
    examples = {node.name: node.meta.get("val") for node in program.graph.nodes}
    names = program.graph_signature.user_inputs
    return {
        "inputs": [_input(name, examples[name].shape, examples[name].dtype) for name in names],
        "precision": _precision((weight.dtype, weight.shape) for weight in program.parameters()),
        "needs_compiling": True,
    }


def _read_gguf(path: str) -> dict[str, Any]:
    # The gguf package is in llama.cpp's source, which its environment keeps.
    sys.path.insert(0, str(Path(locate_package("llama_cpp") or "", "source")))
    import gguf

    file = gguf.GGUFReader(path)
    architecture = file.fields["general.architecture"].contents()
    file_type = gguf.LlamaFileType(file.fields["general.file_type"].contents()).name
    kind = file_type.partition("_")[2].lower()
    return {
        "generates": True,
        "precision": _GGUF_PRECISIONS.get(kind, kind),
        "max_tokens": file.fields[f"{architecture}.context_length"].contents(),
    }


# By the package that reads the file.
READERS = {
    "onnxruntime": _read_onnx,
    "openvino": _read_openvino,
    "tensorflow": _read_saved_model,
    "torch": _read_torch,
    "llama_cpp": _read_gguf,
}
