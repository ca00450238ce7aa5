"""What a graph file takes, and in which precision, as the runtime that reads it tells."""

from __future__ import annotations

import importlib.util
import statistics
import sys
import zipfile
from pathlib import Path
from typing import Any

from ...frameworks import locate_package
from .ports import describe_input, lowest_precision

_GGUF_PRECISIONS = {"f32": "fp32", "f16": "fp16", "q8_0": "int8", "q4_k_m": "int4"}


def _read_onnx(path: str) -> dict[str, Any]:
    from . import onnx_reader

    return onnx_reader.read(path)


def _read_openvino(path: str) -> dict[str, Any]:
    # OpenVINO forgets the names of an ONNX graph's axes.
    if path.lower().endswith(".onnx") and importlib.util.find_spec("onnx"):
        return _read_onnx(path)
    import openvino

    model = openvino.Core().read_model(path)
    inputs = []
    for port in model.inputs:
        shape = None
        if port.partial_shape.rank.is_static:
            shape = [axis.get_length() if axis.is_static else None for axis in port.partial_shape]
        # A graph that came from TensorFlow has the output's index after each name.
        name = port.any_name[:-2] if port.any_name.endswith(":0") else port.any_name
        described = describe_input(name, shape, port.element_type.get_type_name())
        inputs.append({**described, "rows": min(_openvino_tables(port), default=None)})
    weights = [node.output(0) for node in model.get_ops() if node.get_type_name() == "Constant"]
    types = ((weight.element_type.get_type_name(), weight.shape) for weight in weights)
    results = [port.element_type.get_type_name() for port in model.outputs]
    return {
        "inputs": inputs,
        "precision": lowest_precision(types, results),
        "has_state": bool(model.get_variables()),
    }


def _openvino_tables(port: Any) -> list[int]:
    """The rows of each table that the values of `port` index."""
    rows = []
    for use in port.get_target_inputs():
        node = use.get_node()
        if node.get_type_name() == "Gather" and use.get_index() == 1:
            table = node.get_input_partial_shape(0)
            rows += [table[0].get_length()] if table.is_static else []
        elif node.get_type_name() in ("Convert", "Reshape", "Squeeze", "Unsqueeze"):
            rows += _openvino_tables(node.output(0))
    return rows


def _read_saved_model(path: str) -> dict[str, Any]:
    import tensorflow as tf

    model = tf.saved_model.load(path)  # Kept, since a signature holds its variables only weakly.
    signature = model.signatures["serving_default"]
    _positional, by_name = signature.structured_input_signature
    inputs = []
    for name, spec in by_name.items():
        shape = None if spec.shape.rank is None else spec.shape
        inputs.append(describe_input(name, shape, spec.dtype.name))
    types = ((weight.dtype.name, weight.shape) for weight in signature.variables)
    results = [output.dtype.name for output in signature.structured_outputs.values()]
    return {"inputs": inputs, "precision": lowest_precision(types, results)}


def _read_torch(path: str) -> dict[str, Any]:
    """A TorchScript archive, an AOTInductor package or an exported program."""
    import torch

    def precision_of(module: Any) -> str:
        return lowest_precision((weight.dtype, weight.shape) for weight in module.parameters())

    if path.lower().endswith(".pt"):
        from torch.jit._serialization import load

        module = load(path, map_location="cpu")
        arguments = module.forward.schema.arguments[1:]
        names = [one.name for one in arguments if not one.has_default_value()]
        return {"inputs": [describe_input(one) for one in names], "precision": precision_of(module)}
    with zipfile.ZipFile(path) as archive:
        if any("/aotinductor/" in name for name in archive.namelist()):
            return {"precision": "fp32"}  # Compiled code tells neither that nor its inputs.
    program = torch.export.load(path)
    examples = {node.name: node.meta.get("val") for node in program.graph.nodes}
    inputs = []
    for name in program.graph_signature.user_inputs:
        described = describe_input(name, examples[name].shape, examples[name].dtype)
        inputs.append({**described, "is_exact": True})
    return {"inputs": inputs, "precision": precision_of(program), "needs_compiling": True}


def _read_gguf(path: str) -> dict[str, Any]:
    # The gguf package is in llama.cpp's source, which its environment keeps.
    sys.path.insert(0, str(Path(locate_package("llama_cpp") or "", "source")))
    import gguf

    file = gguf.GGUFReader(path)
    architecture = file.fields["general.architecture"].contents()
    if stated := file.fields.get("general.file_type"):
        kind = gguf.LlamaFileType(stated.contents()).name.partition("_")[2].lower()
    else:
        kinds = (tensor.tensor_type.name for tensor in file.tensors if len(tensor.shape) > 1)
        kind = statistics.mode(kinds).lower()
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
