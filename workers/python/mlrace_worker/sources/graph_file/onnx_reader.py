"""What an ONNX file declares of its inputs and weights."""

from __future__ import annotations

from typing import Any, Iterator

import onnx

from ...errors import UnsupportedError
from .ports import describe_input, lowest_precision

_type_name = onnx.TensorProto.DataType.Name
_KEEP_VALUES = ("Cast", "Flatten", "Identity", "Reshape", "Squeeze", "Transpose", "Unsqueeze")
_PROMPT_INPUTS = ("input_ids", "attention_mask", "position_ids", "use_cache_branch")


def read(path: str) -> dict[str, Any]:
    graph = onnx.load(path, load_external_data=False).graph
    if not graph.node:
        raise ValueError("it holds no graph")
    weights = [weight for part in _with_branches(graph) for weight in part.initializer]
    constant = {weight.name for weight in weights}  # Older graphs list them as inputs.
    rows = _table_rows(graph)
    inputs = [
        {**_describe(port.name, port.type), "rows": rows.get(port.name)}
        for port in graph.input
        if port.name not in constant
    ]
    names = [port["name"] for port in inputs]
    besides_cache = [name for name in names if not name.startswith("past_key_values.")]
    outputs = [_type_name(port.type.tensor_type.elem_type) for port in graph.output]
    return {
        "inputs": inputs,
        "generates": besides_cache != names and set(besides_cache) <= set(_PROMPT_INPUTS),
        "precision": lowest_precision(
            ((_type_name(w.data_type), w.dims) for w in weights), outputs
        ),
    }


def _describe(name: str, kind: Any) -> dict[str, Any]:
    # The worker sees no type inside a container, so it cannot convert what goes into one.
    if kind.HasField("optional_type"):
        return {**_describe(name, kind.optional_type.elem_type), "is_exact": True}
    if kind.HasField("sequence_type"):
        element = _describe(name, kind.sequence_type.elem_type)
        return {**element, "is_exact": True, "is_sequence": True}
    if not kind.HasField("tensor_type"):
        raise UnsupportedError(f"mlrace cannot make the input '{name}', which holds no tensors")
    tensor = kind.tensor_type
    shape = None
    if tensor.HasField("shape"):
        axes = tensor.shape.dim
        shape = [axis.dim_value if axis.HasField("dim_value") else axis.dim_param for axis in axes]
    return describe_input(name, shape, _type_name(tensor.elem_type))


def _with_branches(graph: Any) -> Iterator[Any]:
    """The graph and those inside it. A merged decoder has all its work in two branches."""
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from _with_branches(attribute.g)


def _table_rows(graph: Any) -> dict[str, int]:
    """For each input that indexes tables, the rows of the smallest."""
    shapes = {
        port.name: [axis.dim_value for axis in port.type.tensor_type.shape.dim]
        for port in graph.input
    }
    origins = {name: name for name in shapes}  # The input whose values a tensor holds.
    rows: dict[str, int] = {}
    for part in _with_branches(graph):
        shapes.update({weight.name: weight.dims for weight in part.initializer})
        for node in part.node:
            if node.op_type in _KEEP_VALUES and node.input[0] in origins:
                origins[node.output[0]] = origins[node.input[0]]
            elif node.op_type in ("Cast", "DequantizeLinear") and node.input[0] in shapes:
                shapes[node.output[0]] = shapes[node.input[0]]
            elif node.op_type == "Gather" and node.input[1] in origins:
                axis = next((one.i for one in node.attribute if one.name == "axis"), 0)
                table, name = shapes.get(node.input[0]), origins[node.input[1]]
                if table and table[axis]:
                    rows[name] = min(table[axis], rows.get(name, table[axis]))
    return rows
