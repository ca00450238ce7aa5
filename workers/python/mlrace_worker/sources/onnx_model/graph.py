"""Reads the user's graph, and adds the step from its outputs to the one that mlrace reads."""

from __future__ import annotations

import io
import math
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import onnx

from ...data.preprocessor import ModelInput
from ...errors import InputError, UnsupportedError
from ...models.array_head import head_of_arrays
from ...models.head import Head
from ...step import MODEL_OUTPUT
from ..graph_file import GraphFile
from ..transformers.head_kinds import Finish

_FREE_EXTENT = 32  # Of an example's axis, where the graph takes any.
_NEWEST_OPSET = 20  # That PyTorch's tracer writes.
_MASK, _PREFIX = "attention_mask", "mlrace/"


class Graph:
    def __init__(self, file: str) -> None:
        told = GraphFile(Path(file), {}, trust_remote_code=False).inspect("onnx", "onnxruntime")
        if told["precision"] != "fp32":
            raise InputError(f"{file} is in {told['precision']}; with --data, give the fp32 graph")
        self._file = file
        self._outline = onnx.load(file, load_external_data=False).graph
        self.inputs = {port["name"]: port for port in told["inputs"]}

    def count_weights(self) -> int:
        return sum(math.prod(weight.dims) for weight in self._outline.initializer)

    def head_of_arrays(self) -> Head:
        rows = _shape_of(self._outline.output[0])
        has_rows = all(len(port["shape"] or ()) > 1 for port in self.inputs.values())
        if not has_rows or len(rows) != 2 or not rows[1]:
            raise UnsupportedError(
                "it does not take and give a row for each example, and has no config.json beside it"
            )
        return head_of_arrays({name: _as_input(one) for name, one in self.inputs.items()}, rows[1])

    def finished(self, finish: Finish) -> Any:
        """`finish` is traced in PyTorch, as it is in the export of a checkpoint."""
        model = onnx.load(self._file)
        graph = model.graph
        ports = [*graph.output, *(port for port in graph.input if port.name == _MASK)]
        opset = next(one.version for one in model.opset_import if one.domain in ("", "ai.onnx"))
        ending = onnx.compose.add_prefix_graph(_traced(finish, ports, opset), _PREFIX)
        _rename(graph, MODEL_OUTPUT, _PREFIX + "own")
        for index, port in enumerate(ports):
            _rename(ending, f"{_PREFIX}port_{index}", port.name)
        _rename(ending, _PREFIX + MODEL_OUTPUT, MODEL_OUTPUT)
        graph.node.extend(ending.node)
        graph.initializer.extend(ending.initializer)
        graph.ClearField("output")
        graph.output.append(
            onnx.helper.make_tensor_value_info(MODEL_OUTPUT, onnx.TensorProto.FLOAT, None)
        )
        return model


def _shape_of(port: Any) -> list[int]:
    """A free axis has 0."""
    return [axis.dim_value for axis in port.type.tensor_type.shape.dim]


def _as_input(port: dict[str, Any]) -> ModelInput:
    shape = port["shape"][1:]
    return ModelInput(
        tuple(_FREE_EXTENT if extent < 0 else extent for extent in shape),
        tuple(axis for axis, extent in enumerate(shape) if extent < 0),
        "noise" if "F" in port["dtype"] else "zeros",
    )


def _rename(graph: Any, old: str, new: str) -> None:
    for node in graph.node:
        for names in (node.input, node.output):
            names[:] = [new if name == old else name for name in names]
    for port in (*graph.output, *graph.value_info):
        port.name = new if port.name == old else port.name


def _traced(finish: Finish, ports: list[Any], opset: int) -> Any:
    """A graph from `port_0`, `port_1` and so on. The first stands in for a usual output's name."""
    import torch

    class Ending(torch.nn.Module):  # type: ignore[misc]
        def forward(self, *tensors: Any) -> Any:
            named = {port.name: tensor for port, tensor in zip(ports, tensors)}
            outputs = {"logits": tensors[0], "last_hidden_state": tensors[0], **named}
            return finish(SimpleNamespace(**outputs), named, torch).clone()

    names = [f"port_{index}" for index in range(len(ports))]
    examples = [
        torch.ones([2] * len(_shape_of(port)), dtype=torch.long if port.name == _MASK else None)
        for port in ports
    ]
    file = io.BytesIO()
    try:
        torch.onnx.export(
            Ending(),
            tuple(examples),
            file,
            dynamo=False,
            opset_version=min(opset, _NEWEST_OPSET),
            input_names=names,
            output_names=[MODEL_OUTPUT],
            dynamic_axes={name: list(range(one.ndim)) for name, one in zip(names, examples)},
        )
    except (AttributeError, IndexError, TypeError) as error:
        raise UnsupportedError(
            f"its outputs are not those of its config's head: {error}"
        ) from error
    return onnx.load_from_string(file.getvalue()).graph
