"""Exports an encoder-decoder's whole greedy generation as one graph, around ONNX's Loop.

A runtime then needs no code for generating: the inputs go in, and the tokens come out.
"""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any, Callable, Sequence

import onnx
import torch
from onnx import TensorProto, helper

from ..step import MODEL_OUTPUT
from . import onnx_seq2seq
from .exporting import Exportable

_BODY = "step/"  # Before every name within the loop, which must differ from those outside.


def exporter(exportable: Exportable, path: Path) -> Callable[[], None]:
    model = exportable.module.model.base_model
    onnx_seq2seq.require_greedy(model.generation_config)

    def export() -> None:
        inputs = exportable.inputs
        encode = onnx_seq2seq.Encode(model, list(inputs))
        tokens, hidden, _, *cross = encode(*inputs.values())
        own_names = [f"own.{index}" for index in range(len(cross))]
        cross_names = [f"cross.{index}" for index in range(len(cross))]
        outer = _trace(
            encode, inputs, exportable.free_axes, ["start", "hidden", "empty", *cross_names]
        )

        mask = {name: inputs[name] for name in inputs if name == "attention_mask"}
        step_inputs = {
            "position": torch.tensor(3),
            "tokens": tokens,
            "ended": tokens * 0,
            **mask,
            "hidden": hidden,
            **{name: part[:, :, :1].repeat(1, 1, 3, 1) for name, part in zip(own_names, cross)},
            **dict(zip(cross_names, cross)),
        }
        axes = {
            **{name: {0: "batch"} for name in ("tokens", "ended")},
            **{name: {0: "batch", 1: "source"} for name in (*mask, "hidden")},
            **{name: {0: "batch", 2: "past"} for name in own_names},
            **{name: {0: "batch", 2: "source"} for name in cross_names},
        }
        carried = ["tokens", "ended", *own_names]
        step_outputs = ["goes_on", *(f"next.{name}" for name in carried), "chosen"]
        body = _trace(onnx_seq2seq.Step(model, bool(mask)), step_inputs, axes, step_outputs)

        steps = onnx_seq2seq.most_steps(model)
        _add_loop(outer.graph, _as_body(body, carried), steps, len(own_names))
        onnx.save(outer, path, save_as_external_data=True, location="weights.data")

    return export


def _trace(
    module: Any, inputs: dict[str, Any], axes: dict[str, dict[int, str]], outputs: Sequence[str]
) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "part.onnx"))
        torch.onnx.export(
            module,
            tuple(inputs.values()),
            path,
            dynamo=False,
            opset_version=17,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=axes,
        )
        traced = onnx.load(path)
    for output in traced.graph.output:  # The tracer would state the example's extents.
        for extent in output.type.tensor_type.shape.dim:
            extent.Clear()
    del traced.graph.value_info[:]
    return traced


def _as_body(traced: Any, carried: Sequence[str]) -> Any:
    """Its inputs become those that a Loop passes; it takes the others from the graph around it."""
    graph = onnx.compose.add_prefix(traced, _BODY).graph
    given = {port.name[len(_BODY) :]: port for port in graph.input}
    own = [
        given.pop("position"),
        helper.make_tensor_value_info(f"{_BODY}condition", TensorProto.BOOL, []),
        *(given.pop(name) for name in carried),
    ]
    for port in own[2:]:
        for extent in port.type.tensor_type.shape.dim:
            if extent.dim_param:
                extent.Clear()
    links = [helper.make_node("Identity", [name], [port.name]) for name, port in given.items()]
    return helper.make_graph([*links, *graph.node], "step", own, graph.output, graph.initializer)


def _add_loop(graph: Any, body: Any, steps: int, caches: int) -> None:
    graph.initializer.extend(
        [
            helper.make_tensor("most_steps", TensorProto.INT64, [], [steps]),
            helper.make_tensor("begins", TensorProto.BOOL, [], [True]),
        ]
    )
    initial = ["start", "none_ended", *["empty"] * caches]
    final = [f"final.{index}" for index in range(len(initial))]
    graph.node.extend(
        [
            helper.make_node("Sub", ["start", "start"], ["none_ended"]),
            helper.make_node(
                "Loop", ["most_steps", "begins", *initial], [*final, "steps"], body=body
            ),
            helper.make_node("Transpose", ["steps"], [MODEL_OUTPUT], perm=[1, 0]),
        ]
    )
    del graph.output[:]
    graph.output.append(
        helper.make_tensor_value_info(MODEL_OUTPUT, TensorProto.INT64, ["batch", "new_tokens"])
    )
