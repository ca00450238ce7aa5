"""One step of a decoder, with its key-value cache among the inputs and outputs, for a tracer."""

from __future__ import annotations

from typing import Any

import torch
import transformers

from .. import signatures
from ..errors import UnsupportedError
from ..models import Family, ModelPart, ModelSpec
from . import onnx_experts
from .requests import ExportRequest

PAST = "past_key_values."
_FULL, _SLIDING = "full_attention", "sliding_attention"
_MAX_ERROR = 1e-3  # Relative; far above rounding in fp32.


class DecoderStep(torch.nn.Module):  # type: ignore[misc]
    """New tokens and each layer's keys and values in; the logits and the longer cache out."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.config = getattr(model.config, "text_config", model.config)
        self.kinds = _kinds_of_attention(self.config)
        self.eval()

    def forward(
        self, tokens: Any, positions: Any, mask: Any, kept: Any, *past: Any
    ) -> tuple[Any, ...]:
        """Only the length of `mask` counts. `kept` lists the positions that get logits."""
        cache = transformers.DynamicCache()
        for index in range(len(past) // 2):
            keys, values = past[2 * index : 2 * index + 2]
            cache.update(keys, values, index)
            # `update` only makes the layer here; its concatenation must stay out of the graph.
            cache.layers[index].keys, cache.layers[index].values = keys, values
        # Made here, since the library's own masks have branches that a trace would fix.
        seen = torch.arange(mask.shape[1])
        masks = {kind: self._mask(kind, positions[:, None, :, None], seen) for kind in self.kinds}
        last_only = dict.fromkeys(signatures.accepted(self.model.forward, ["logits_to_keep"]), kept)
        logits = self.model(
            input_ids=tokens,
            position_ids=positions,
            attention_mask=masks if len(masks) > 1 else masks[self.kinds[0]],
            past_key_values=cache,
            use_cache=True,
            **last_only,
        ).logits
        logits = logits if last_only else logits[:, kept]
        return (logits, *(part for layer in cache.layers for part in (layer.keys, layer.values)))

    def example(self) -> dict[str, Any]:
        """The inputs of a call with a cache, by Optimum's names, so that one worker runs both."""
        tokens = torch.ones(2, 3, dtype=torch.long)
        past = self(*_inputs(tokens, 0))[1:]
        parts = [
            f"{PAST}{layer}.{kind}" for layer in range(len(past) // 2) for kind in ("key", "value")
        ]
        names = ["input_ids", "position_ids", "attention_mask", "logits_to_keep", *parts]
        return dict(zip(names, (*_inputs(tokens, 3), *past)))

    def _mask(self, kind: str, positions: Any, seen: Any) -> Any:
        """The cache keeps every token, so it is the mask that confines a layer to its window."""
        hidden = seen > positions
        if kind == _SLIDING:
            hidden = hidden | (seen <= positions - self.config.sliding_window)
        return hidden * torch.finfo(torch.float32).min


def _inputs(tokens: Any, past: int) -> tuple[Any, ...]:
    rows, length = tokens.shape
    positions = torch.arange(past, past + length).repeat(rows, 1)
    return (
        tokens,
        positions,
        torch.ones(rows, past + length, dtype=torch.long),
        torch.arange(1, length),
    )


def _kinds_of_attention(config: Any) -> list[str]:
    """Those that the layers have. A model with several takes a mask for each, by its name."""
    only_kind = _SLIDING if getattr(config, "sliding_window", None) else _FULL
    kinds = sorted(set(getattr(config, "layer_types", None) or [only_kind]))
    if others := [kind for kind in kinds if kind not in (_FULL, _SLIDING)]:
        raise UnsupportedError(f"mlrace cannot export the cache of {others[0]} layers")
    return kinds


def require_same_logits(step: DecoderStep) -> None:
    """A model may keep a state, or make a mask, that the step knows nothing of."""
    tokens = torch.arange(1, 7)[None]
    past = step(*_inputs(tokens[:, :3], 0))[1:]
    stepwise = step(*_inputs(tokens[:, 3:], 3), *past)[0][:, -1]
    at_once = step.model(input_ids=tokens, use_cache=False).logits[:, -1]
    if (stepwise - at_once).norm() > _MAX_ERROR * at_once.norm():
        raise UnsupportedError("mlrace's decoding step computes other logits than the model does")


def load(request: ExportRequest, attention: str | None) -> DecoderStep:
    if request.family is not Family.DECODER:
        raise UnsupportedError("mlrace exports a graph that generates only from a decoder")
    spec = ModelSpec(ModelPart.GENERATION, Family.DECODER, attention=attention)
    return DecoderStep(onnx_experts.make_traceable(request.source().load_torch(spec)))
