"""Converts a decoder to OpenVINO, with its key-value cache as the graph's own state."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch

from ..messages import Message, handles
from . import decoder_step
from .decoder_step import PAST
from .exporting import first_that_works
from .requests import ExportRequest


@handles(ExportRequest)
def to_openvino_decoder(request: ExportRequest) -> Message:
    """From PyTorch, since only there does attention arrive whole, as OpenVINO's kernel needs it."""
    request.import_runtime()
    import openvino

    from .openvino_sizes import lookup_bytes

    step = decoder_step.load(request, attention=None)
    effective = {}

    def export() -> None:
        decoder_step.require_same_logits(step)
        inputs = step.example()
        traced = torch.jit._trace.trace(step, tuple(inputs.values()), check_trace=False)
        model = openvino.convert_model(
            traced,
            example_input=tuple(inputs.values()),
            input=[_free_shape(name, tensor) for name, tensor in inputs.items()],
        )
        _make_stateful(model, list(inputs))
        openvino.save_model(model, request.output, compress_to_fp16=False)
        effective["lookup_bytes"] = lookup_bytes(model)

    first_that_works("OpenVINO", [export])
    return {"effective": effective}


def _free_shape(name: str, tensor: Any) -> list[int]:
    if name.startswith(PAST):
        return [-1, tensor.shape[1], -1, tensor.shape[3]]
    return [-1] * tensor.ndim


def _make_stateful(model: Any, names: list[str]) -> None:
    """The CPU's kernel fuses a cache only if its rows are picked by `beam_idx`."""
    from openvino import opset13 as ops
    from openvino._offline_transformations import apply_make_stateful_transformation

    past = [name for name in names if name.startswith(PAST)]
    present = [name.replace(PAST, "present.") for name in past]
    for port, name in [*zip(model.inputs, names), *zip(model.outputs, ["logits", *present])]:
        port.get_tensor().set_names({name})

    beams = ops.parameter([-1], np.int32, name="beam_idx")
    beams.output(0).get_tensor().set_names({"beam_idx"})
    model.add_parameters([beams])
    for port in map(model.input, past):
        readers = port.get_target_inputs()
        rows = ops.gather(port, beams, ops.constant(0))
        for reader in readers:
            reader.replace_source_output(rows.output(0))
    model.validate_nodes_and_infer_types()
    apply_make_stateful_transformation(model, dict(zip(past, present)))

    # Each state starts with a row for each prompt, and no tokens.
    batch = ops.gather(ops.shape_of(model.input("input_ids")), ops.constant([0]), ops.constant(0))
    for node in model.get_ops():
        if node.get_type_name() == "ReadValue":
            rest = [extent.min_length for extent in list(node.get_output_partial_shape(0))[1:]]
            shape = ops.concat([batch, ops.constant(np.array(rest, np.int64))], 0)
            node.set_arguments([ops.broadcast(ops.constant(0, np.float32), shape)])
    model.validate_nodes_and_infer_types()
