"""Counts the work of a forward step on tensors without data, so that any size is quick."""

from __future__ import annotations

from typing import Any

import torch
from torch._subclasses import FakeTensorMode
from torch.utils.flop_counter import FlopCounterMode

from .. import tensors, torch_model

_BYTES_A_VALUE = 4


def count(request: dict[str, Any]) -> dict[str, Any]:
    trusted = bool(request.get("trust_remote_code"))
    # Only matrix products and convolutions are counted, and fused attention would hide two.
    model = torch_model.from_checkpoint(request["model_dir"], trusted, torch.float32, "eager")
    inputs = torch_model.accepted_inputs(model, tensors.read(request["inputs"]))
    values: dict[int, int] = {}

    def note_weights(layer: Any, _inputs: Any, output: Any) -> None:
        for weight in layer.parameters(recurse=False):
            is_table = isinstance(layer, torch.nn.Embedding)  # Only some rows of it are read.
            values[id(weight)] = min(weight.numel(), output.numel()) if is_table else weight.numel()

    for layer in model.modules():
        layer.register_forward_hook(note_weights)
    counter = FlopCounterMode(display=False)
    with FakeTensorMode(allow_non_fake_inputs=True) as mode, counter:
        fakes = [mode.from_tensor(tensor) for tensor in inputs.values()]
        output = torch_model.Backbone(model, list(inputs))(*fakes)
    moved = sum(values.values()) + sum(tensor.numel() for tensor in (*fakes, output))
    return {"flops": counter.get_total_flops(), "bytes": moved * _BYTES_A_VALUE}
