"""Exports the backbone as an ONNX graph with dynamic batch and sequence."""

from __future__ import annotations

import traceback
from pathlib import Path
from typing import Any

import torch

from .. import tensors, torch_model
from ..adapters import MODEL_OUTPUT
from ..errors import UnsupportedError, classify, summarize


def export(request: dict[str, Any]) -> dict[str, Any]:
    if request["format"] != "onnx":
        raise UnsupportedError(f"cannot export to {request['format']}, only to onnx")
    model = torch_model.from_checkpoint(
        request["model_dir"], bool(request.get("trust_remote_code")), torch.float32, "eager"
    )
    inputs = torch_model.accepted_inputs(model, tensors.read(request["inputs"]))
    backbone = torch_model.Backbone(model, list(inputs))
    path = Path(request["output"], "model.onnx")
    path.parent.mkdir(parents=True, exist_ok=True)

    failures = []
    for exporter in _EXPORTERS:
        try:
            with torch.no_grad():
                exporter(backbone, inputs, path)
        except Exception as error:
            if classify(error) != "error":
                raise
            traceback.print_exc()
            failures.append(error)
        else:
            return {}
    cause = failures[0].__cause__ or failures[0]
    raise UnsupportedError(f"cannot export {model.config.model_type} to ONNX: {summarize(cause)}")


def _dynamic_axes(tensor: Any) -> dict[int, str]:
    """Images, spectrograms and points have the size of their config."""
    return (
        {0: "batch"} if tensor.is_floating_point() or tensor.ndim != 2 else {0: "batch", 1: "seq"}
    )


def _export_with_dynamo(backbone: Any, inputs: dict[str, Any], path: Path) -> None:
    torch.onnx.export(
        backbone,
        tuple(inputs.values()),
        path,
        dynamo=True,
        verbose=False,
        input_names=list(inputs),
        output_names=[MODEL_OUTPUT],
        dynamic_shapes=(tuple(map(_dynamic_axes, inputs.values())),),
    )


def _export_with_tracer(backbone: Any, inputs: dict[str, Any], path: Path) -> None:
    axes = {name: _dynamic_axes(tensor) for name, tensor in inputs.items()}
    torch.onnx.export(
        backbone,
        tuple(inputs.values()),
        str(path),
        dynamo=False,
        opset_version=17,
        input_names=list(inputs),
        output_names=[MODEL_OUTPUT],
        dynamic_axes={**axes, MODEL_OUTPUT: max(axes.values(), key=len)},
    )


# ONNX Runtime fuses the tracer's graphs best. Both trace eager attention: opset 23's fused
# operators are no faster on the CPU, and its RotaryEmbedding fails on Llama at batch 2.
_EXPORTERS = (_export_with_tracer, _export_with_dynamo)
