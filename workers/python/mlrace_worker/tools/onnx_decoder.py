"""Exports one step of a decoder, with its key-value cache among the inputs and outputs."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable

import torch
import transformers

from .. import signatures
from ..errors import UnsupportedError
from ..models import Family, ModelPart, ModelSpec
from . import onnx_experts
from .requests import ExportRequest

_FULL, _SLIDING = "full_attention", "sliding_attention"
_MAX_ERROR = 1e-3  # Relative; far above rounding in fp32.


class _DecoderStep(torch.nn.Module):  # type: ignore[misc]
    """New tokens and each layer's keys and values in; the logits and the longer cache out."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.config = getattr(model.config, "text_config", model.config)
        self.kinds = _kinds_of_attention(self.config)
        self.eval()

    def forward(self, tokens: Any, positions: Any, *past: Any) -> tuple[Any, ...]:
        cache = transformers.DynamicCache()
        for index in range(len(past) // 2):
            keys, values = past[2 * index : 2 * index + 2]
            cache.update(keys, values, index)
            # `update` only makes the layer here; its concatenation must stay out of the graph.
            cache.layers[index].keys, cache.layers[index].values = keys, values
        # Made here, since the library's own masks have branches that a trace would fix.
        seen = torch.arange(tokens.shape[1] + (past[0].shape[2] if past else 0))
        masks = {kind: self._mask(kind, positions[:, None, :, None], seen) for kind in self.kinds}
        last_only = dict.fromkeys(signatures.accepted(self.model.forward, ["logits_to_keep"]), 1)
        logits = self.model(
            input_ids=tokens,
            position_ids=positions,
            attention_mask=masks if len(masks) > 1 else masks[self.kinds[0]],
            past_key_values=cache,
            use_cache=True,
            **last_only,
        ).logits
        return (logits, *(part for layer in cache.layers for part in (layer.keys, layer.values)))

    def _mask(self, kind: str, positions: Any, seen: Any) -> Any:
        """The cache keeps every token, so it is the mask that confines a layer to its window."""
        hidden = seen > positions
        if kind == _SLIDING:
            hidden = hidden | (seen <= positions - self.config.sliding_window)
        return hidden * torch.finfo(torch.float32).min


def _kinds_of_attention(config: Any) -> list[str]:
    """Those that the layers have. A model with several takes a mask for each, by its name."""
    only_kind = _SLIDING if getattr(config, "sliding_window", None) else _FULL
    kinds = sorted(set(getattr(config, "layer_types", None) or [only_kind]))
    if others := [kind for kind in kinds if kind not in (_FULL, _SLIDING)]:
        raise UnsupportedError(f"mlrace cannot export the cache of {others[0]} layers to ONNX")
    return kinds


def _require_same_logits(step: _DecoderStep) -> None:
    """A model may keep a state, or make a mask, that the step knows nothing of."""
    tokens, positions = torch.arange(1, 7)[None], torch.arange(6)[None]
    past = step(tokens[:, :3], positions[:, :3])[1:]
    stepwise = step(tokens[:, 3:], positions[:, 3:], *past)[0][:, -1]
    at_once = step.model(input_ids=tokens, use_cache=False).logits[:, -1]
    if (stepwise - at_once).norm() > _MAX_ERROR * at_once.norm():
        raise UnsupportedError("mlrace's decoding step computes other logits than the model does")


def exporter(request: ExportRequest, path: Path) -> Callable[[], None]:
    """Loads the model, and returns the function that exports it to `path`."""
    if request.family is not Family.DECODER:
        raise UnsupportedError("ONNX Runtime generates only with a decoder")
    spec = ModelSpec(ModelPart.GENERATION, Family.DECODER, attention="eager")
    step = _DecoderStep(onnx_experts.make_traceable(request.source().load_torch(spec)))

    def export() -> None:
        _require_same_logits(step)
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
