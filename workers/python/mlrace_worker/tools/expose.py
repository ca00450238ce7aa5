"""Copies a graph, with an output for each tensor that leaves the module that made it.

The exporters name a node after its module and then itself, as in /encoder/dense/MatMul.
"""

from __future__ import annotations

from typing import Any

from ..errors import UnsupportedError
from ..messages import Message, handles
from .requests import ExportRequest


@handles(ExportRequest)
def expose(request: ExportRequest) -> Message:
    exposers = {"onnx": _expose_onnx, "openvino": _expose_openvino}
    if request.format not in exposers:
        raise UnsupportedError(f"mlrace cannot look into a graph in the format {request.format}")
    exposers[request.format](request.graph, request.output)
    return {}


def _module_of(node_name: str) -> str:
    return node_name.rpartition("/")[0]


def _expose_onnx(path: str, output: str) -> None:
    import onnx

    known = onnx.shape_inference.infer_shapes(onnx.load(path, load_external_data=False)).graph
    types = {value.name: value.type.tensor_type.elem_type for value in known.value_info}
    model = onnx.load(path)
    graph = model.graph
    readers: dict[str, set[str]] = {value.name: {"the caller"} for value in graph.output}
    for node in graph.node:
        for name in node.input:
            readers.setdefault(name, set()).add(_module_of(node.name))
    for node in list(graph.node):
        tensor = node.output[0]
        # No type is inferred behind one of the runtime's own operators.
        is_float = types.get(tensor, 0) in (onnx.TensorProto.FLOAT, onnx.TensorProto.UNDEFINED)
        leaves = readers.get(tensor, set()) - {_module_of(node.name)}
        if leaves and is_float and node.op_type not in ("Constant", "Identity"):
            copy = f"{node.name}/exposed"
            graph.node.append(onnx.helper.make_node("Identity", [tensor], [copy]))
            graph.output.append(onnx.ValueInfoProto(name=copy))
    onnx.save(model, output, save_as_external_data=True, location="weights.data")


def _expose_openvino(path: str, output: str) -> None:
    import openvino

    model = openvino.Core().read_model(path)

    def leaves(node: Any) -> bool:
        readers = (one.get_node() for one in node.output(0).get_target_inputs())
        own = _module_of(node.get_friendly_name())
        return any(_module_of(reader.get_friendly_name()) != own for reader in readers)

    computed: set[str] = set()  # A weight must stay as it is stored, for its kernel to be kept.
    for node in model.get_ordered_ops():
        sources = {one.get_node().get_name() for one in node.input_values()}
        if node.get_type_name() == "Parameter" or sources & computed:
            computed.add(node.get_name())
        is_float = node.get_output_size() > 0 and node.get_output_element_type(0).is_real()
        if sources & computed and is_float and "/" in node.get_friendly_name() and leaves(node):
            copy = openvino.opset13.convert_like(node.output(0), node.output(0))
            copy.output(0).get_tensor().set_names({f"{node.get_friendly_name()}/exposed"})
            model.add_results([openvino.opset13.result(copy)])
    openvino.save_model(model, output, compress_to_fp16=False)
