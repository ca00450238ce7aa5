"""Exports the model as an ONNX graph with dynamic batch and sequence."""

from __future__ import annotations

import ast
import functools
from pathlib import Path
from typing import Callable, Sequence

import onnx
import torch

from ..errors import UnsupportedError
from ..messages import Message, handles
from ..models import ModelPart
from ..models.head import AnswerKind
from ..step import MODEL_OUTPUT
from . import lean_model, onnx_attention, onnx_decoder, onnx_experts, onnx_loop
from .exporting import Exportable, first_that_works, load_exportable, trace
from .onnx_merge import merge_products
from .onnx_sizes import lookup_bytes
from .requests import ExportRequest, GraphKind, OnnxAttention

_LARGEST_FILE = 2 * 10**9  # Beyond this, ONNX keeps the weights in files of their own.


@handles(ExportRequest)
def export(request: ExportRequest) -> Message:
    if request.format != "onnx":
        raise UnsupportedError(f"cannot export to {request.format}, only to onnx")
    path = Path(request.output, "model.onnx")
    path.parent.mkdir(parents=True, exist_ok=True)
    is_fused = request.settings.attention is OnnxAttention.FUSED
    if graph := request.source().onnx_graph():
        if is_fused:
            raise UnsupportedError("mlrace cannot fuse the attention of a graph file")
        if request.settings.graph is not GraphKind.PLAIN:
            raise UnsupportedError("mlrace cannot rewrite a graph file")
        onnx.save(graph, path, save_as_external_data=True, location="weights.data")
        return {}
    part = request.settings.task.part
    has_loop = part is ModelPart.WHOLE and request.source().head().answer is AnswerKind.TEXT
    if is_fused and (has_loop or part is ModelPart.GENERATION):
        raise UnsupportedError("a graph that generates has no fused attention")
    if part is ModelPart.GENERATION:
        _first_valid(path, [onnx_decoder.exporter(request, path)])
        graph = onnx.load(path, load_external_data=False).graph
        return {"effective": {"lookup_bytes": lookup_bytes(graph)}}
    if has_loop:
        return _first_valid(path, [onnx_loop.exporter(_load_traceable(request, "eager"), path)])
    if request.settings.graph is not GraphKind.PLAIN and (lean := _export_lean(request, path)):
        return lean
    if is_fused:
        return _first_valid(path, [lambda: _export_fused(request, path)])

    # ONNX Runtime fuses the tracer's graphs best. Both trace eager attention: opset 23's fused
    # operators are no faster on the CPU, and its RotaryEmbedding fails on Llama at batch 2.
    model = _load_traceable(request, "eager")

    def export_traced() -> None:
        trace(model)
        _export_with_tracer(model, path)

    return _first_valid(path, [export_traced, lambda: _export_with_dynamo(model, path)])


def _load_traceable(request: ExportRequest, attention: str) -> Exportable:
    model = load_exportable(request, attention)
    onnx_experts.make_traceable(model.module.model)
    return model


def _first_valid(path: Path, exporters: Sequence[Callable[[], None]]) -> Message:
    """An invalid graph is refused here, or it would count against the runtime that reads it."""

    def export_and_check(exporter: Callable[[], None]) -> None:
        exporter()
        try:
            onnx.checker.check_model(path, full_check=True)
        except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
            raise UnsupportedError(f"mlrace's export is no valid graph: {error}") from None

    return first_that_works("ONNX", [functools.partial(export_and_check, one) for one in exporters])


def _export_lean(request: ExportRequest, path: Path) -> Message | None:
    """None if no rewrite applies, or if the tracer cannot follow the model."""
    is_fused = request.settings.attention is OnnxAttention.FUSED
    model = lean_model.with_padding(_load_traceable(request, "eager"))
    with torch.no_grad():
        rewrites = lean_model.rewrites_that_agree(model, request.settings.graph is GraphKind.PACKED)
    if is_fused and set(rewrites) <= {lean_model.PACKED_PRODUCTS}:
        return None

    def export_and_merge() -> None:
        with lean_model.rewritten(model, rewrites, lean_model.attend_plainly):
            trace(model)
        attend = onnx_attention.attend if is_fused else lean_model.attend_plainly
        with lean_model.rewritten(model, rewrites, attend):
            _export_with_tracer(model, path)
        if sum(file.stat().st_size for file in path.parent.iterdir()) < _LARGEST_FILE:
            graph = onnx.load(path)
            if merge_products(graph.graph):
                onnx.save(graph, path)
                rewrites.append("merged products")

    try:
        _first_valid(path, [export_and_merge])
    except UnsupportedError:
        return None
    return {"effective": {"rewrites": ", ".join(rewrites)}}


def _export_fused(request: ExportRequest, path: Path) -> None:
    _export_with_tracer(_load_traceable(request, onnx_attention.register()), path)
    nodes = onnx.load(path, load_external_data=False).graph.node
    if not any(node.op_type == onnx_attention.OPERATOR for node in nodes):
        raise UnsupportedError("it has no attention that can be fused")


def _export_with_dynamo(model: Exportable, path: Path) -> None:
    program = torch.onnx.export(
        model.module,
        model.arguments,
        dynamo=True,
        verbose=False,
        input_names=list(model.inputs),
        output_names=[MODEL_OUTPUT],
        dynamic_shapes=(tuple(model.free_axes.values()),),
    )
    # A runtime's profile tells only names, so each says its module, as the tracer's do.
    for node in program.model.graph:
        scopes = ast.literal_eval(node.metadata_props.get("pkg.torch.onnx.name_scopes", "[]"))
        if len(scopes) > 1:  # The last is the node's own.
            node.name = f"/{scopes[-2]}/{node.name}"
    program.save(path, external_data=True)


def _export_with_tracer(model: Exportable, path: Path) -> None:
    axes = model.free_axes
    output_axes = max(axes.values(), key=len)  # It has a sequence if any input has.
    if model.is_whole:
        output_axes = {
            axis: f"output_{axis}" for axis in range(model.module(*model.arguments).ndim)
        }
    torch.onnx.export(
        model.module,
        model.arguments,
        str(path),
        dynamo=False,
        opset_version=17,
        input_names=list(model.inputs),
        output_names=[MODEL_OUTPUT],
        dynamic_axes={**axes, MODEL_OUTPUT: output_axes},
    )
