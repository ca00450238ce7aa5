"""Exports one step of a decoder, with its key-value cache among the inputs and outputs."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable

import torch
import transformers

from .. import library, torch_model
from ..errors import UnsupportedError


class _Step(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.eval()

    def forward(self, tokens: Any, positions: Any, *past: Any) -> tuple[Any, ...]:
        cache = transformers.DynamicCache()
        for index in range(len(past) // 2):
            cache.update(past[2 * index], past[2 * index + 1], index)
            cache.layers[index].keys, cache.layers[index].values = past[2 * index : 2 * index + 2]
        # Made here, since the library's own mask has branches that a trace would fix.
        seen = torch.arange(tokens.shape[1] + (past[0].shape[2] if past else 0))
        mask = (seen > positions[:, None, :, None]) * torch.finfo(torch.float32).min
        last_only = dict.fromkeys(library.accepted(self.model.forward, ["logits_to_keep"]), 1)
        logits = self.model(
            input_ids=tokens,
            position_ids=positions,
            attention_mask=mask,
            past_key_values=cache,
            use_cache=True,
            **last_only,
        ).logits
        return (logits, *(part for layer in cache.layers for part in (layer.keys, layer.values)))


def exporter(request: dict[str, Any], path: Path) -> Callable[[], None]:
    if request["family"] != "decoder":
        raise UnsupportedError("ONNX Runtime generates only with a decoder")
    trusted = bool(request.get("trust_remote_code"))
    step = _Step(
        torch_model.from_checkpoint(
            request["model_dir"], trusted, torch.float32, "eager", "decoder"
        )
    )

    def export() -> None:
        tokens, positions = torch.ones(2, 3, dtype=torch.long), torch.arange(3).repeat(2, 1)
        past = step(tokens, positions)[1:]
        parts = [f"{n // 2}.{('key', 'value')[n % 2]}" for n in range(len(past))]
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
