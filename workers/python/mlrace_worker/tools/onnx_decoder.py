"""Exports one step of a decoder to ONNX."""

from __future__ import annotations

from pathlib import Path
from typing import Callable

import torch

from . import decoder_step
from .decoder_step import PAST
from .requests import ExportRequest


def exporter(request: ExportRequest, path: Path) -> Callable[[], None]:
    """Loads the model, and returns the function that exports it to `path`."""
    step = decoder_step.load(request, "eager")

    def export() -> None:
        decoder_step.require_same_logits(step)
        inputs = step.example()
        past = [name for name in inputs if name.startswith(PAST)]
        present = [name.replace(PAST, "present.") for name in past]
        torch.onnx.export(
            step,
            tuple(inputs.values()),
            str(path),
            dynamo=False,
            opset_version=17,
            input_names=list(inputs),
            output_names=["logits", *present],
            dynamic_axes={
                **{name: {0: "batch", 1: "seq"} for name in ("input_ids", "position_ids")},
                **{name: {0: "batch", 2: "past"} for name in past},
                **{name: {0: "batch", 2: "total"} for name in present},
                "attention_mask": {0: "batch", 1: "total"},
                "logits_to_keep": {0: "kept"},
                "logits": {0: "batch", 1: "kept"},
            },
        )

    return export
