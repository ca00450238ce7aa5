"""Counts the work of a forward step on tensors without data, so that any size is quick."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import torch
from torch._subclasses import FakeTensorMode
from torch.utils.flop_counter import FlopCounterMode

from .. import tensors
from ..messages import Message, handles
from ..models import ModelSpec, torch_model
from .requests import ModelRequest

_FP32_BYTES = 4


@dataclass(frozen=True)
class CountRequest(ModelRequest):
    """`inputs` is the file of the case's tensors."""

    inputs: str = ""


@handles(CountRequest)
def count(request: CountRequest) -> Message:
    """The floating-point operations, and the bytes of the weights, inputs and output."""
    # Only matrix products and convolutions are counted, and fused attention would hide two.
    model = request.source().load_torch(ModelSpec(attention="eager"))
    inputs = torch_model.place_inputs(model, tensors.read(request.inputs))
    values_read: dict[int, int] = {}  # By the weight's id, so that a shared one counts once.

    def note_weights(layer: Any, _inputs: Any, output: Any) -> None:
        for weight in layer.parameters(recurse=False):
            size = weight.numel()
            if isinstance(layer, torch.nn.Embedding):  # Only the tokens' rows are read.
                size = min(size, output.numel())
            values_read[id(weight)] = size

    for layer in model.modules():
        layer.register_forward_hook(note_weights)
    counter = FlopCounterMode(display=False)
    with FakeTensorMode(allow_non_fake_inputs=True) as mode, counter:
        fakes = [mode.from_tensor(tensor) for tensor in inputs.values()]
        output = torch_model.PositionalModel(model, list(inputs))(*fakes)
    moved = sum(values_read.values()) + sum(tensor.numel() for tensor in (*fakes, output))
    return {"flops": counter.get_total_flops(), "bytes": moved * _FP32_BYTES}
