"""Exports one step of a decoder, with its key-value cache among the inputs and outputs."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable

import torch
import transformers

from .. import signatures
from ..errors import UnsupportedError
from ..models import Family, ModelPart, ModelSpec
from .requests import ExportRequest


class _DecoderStep(torch.nn.Module):  # type: ignore[misc]
    """New tokens and each layer's keys and values in; the logits and the longer cache out."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.eval()

    def forward(self, tokens: Any, positions: Any, *past: Any) -> tuple[Any, ...]:
        cache = transformers.DynamicCache()
        for index in range(len(past) // 2):
            keys, values = past[2 * index : 2 * index + 2]
            cache.update(keys, values, index)
            # `update` only makes the layer here; its concatenation must stay out of the graph.
            cache.layers[index].keys, cache.layers[index].values = keys, values
        # Made here, since the library's own mask has branches that a trace would fix.
        seen = torch.arange(tokens.shape[1] + (past[0].shape[2] if past else 0))
        mask = (seen > positions[:, None, :, None]) * torch.finfo(torch.float32).min
        last_only = dict.fromkeys(signatures.accepted(self.model.forward, ["logits_to_keep"]), 1)
        logits = self.model(
            input_ids=tokens,
            position_ids=positions,
            attention_mask=mask,
            past_key_values=cache,
            use_cache=True,
            **last_only,
        ).logits
        return (logits, *(part for layer in cache.layers for part in (layer.keys, layer.values)))


def exporter(request: ExportRequest, path: Path) -> Callable[[], None]:
    """Loads the model, and returns the function that exports it to `path`."""
    if request.family is not Family.DECODER:
        raise UnsupportedError("ONNX Runtime generates only with a decoder")
    spec = ModelSpec(ModelPart.GENERATION, Family.DECODER, attention="eager")
    step = _DecoderStep(request.source().load_torch(spec))

    def export() -> None:
        tokens, positions = torch.ones(2, 3, dtype=torch.long), torch.arange(3).repeat(2, 1)
        past = step(tokens, positions)[1:]
        parts = [f"{layer}.{kind}" for layer in range(len(past) // 2) for kind in ("key", "value")]
        # The names are Optimum's, so that one worker runs its graphs too.
        inputs = ["input_ids", "position_ids", *(f"past_key_values.{part}" for part in parts)]
        outputs = ["logits", *(f"present.{part}" for part in parts)]
        torch.onnx.export(
            step,
            (tokens, positions + 3, *past),
            str(path),
            dynamo=False,
            opset_version=17,
            input_names=inputs,
            output_names=outputs,
            dynamic_axes={
                **{name: {0: "batch", 1: "seq"} for name in inputs[:2]},
                **{name: {0: "batch", 2: "past"} for name in inputs[2:]},
                **{name: {0: "batch", 2: "total"} for name in outputs[1:]},
                "logits": {0: "batch", 1: "kept"},
            },
        )

    return export
