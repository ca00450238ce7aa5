"""Has the tracer write attention as ONNX Runtime's one fused operator.

The runtime's own optimizer looks for patterns that newer transformers no longer produce.
"""

from __future__ import annotations

from typing import Any

import torch
import transformers

from ..errors import UnsupportedError

OPERATOR = "MultiHeadAttention"


class _Fused(torch.autograd.Function):  # type: ignore[misc]
    """A placeholder that the tracer writes as the fused operator."""

    @staticmethod
    def forward(_context: Any, query: Any, *_others: Any) -> Any:
        return query.clone()  # The tracer needs only the shape.

    @staticmethod
    def symbolic(graph: Any, query: Any, key: Any, value: Any, *rest: Any) -> Any:
        mask, heads, scale = rest
        absent = graph.op("prim::Constant").setType(torch._C.OptionalType.ofTensor())
        # The operator's bias and padding mask come before its additive mask.
        masks = () if mask is None else (absent, absent, mask)
        fused = graph.op(
            f"com.microsoft::{OPERATOR}",
            query,
            key,
            value,
            *masks,
            num_heads_i=heads,
            scale_f=scale,
        )
        return fused.setType(query.type())


def attend(
    _layer: Any, query: Any, key: Any, value: Any, attention_mask: Any, **options: Any
) -> tuple[Any, None]:
    """An attention function for transformers. Its tensors are batch, heads, seq and width."""
    heads, width = int(query.shape[1]), int(query.shape[3])
    if (repeats := heads // int(key.shape[1])) > 1:
        key, value = (part.repeat_interleave(repeats, 1) for part in (key, value))
    # These undo the model's own transposes, and the runtime cancels each pair.
    parts = (part.transpose(1, 2).flatten(2) for part in (query, key, value))
    scale = float(options.get("scaling") or width**-0.5)
    output = _Fused.apply(*parts, attention_mask, heads, scale)
    return output.reshape(output.shape[0], -1, heads, width), None


def register() -> str:
    """Makes it known to transformers, and returns its name as an `attn_implementation`."""
    if not hasattr(transformers, "AttentionMaskInterface"):
        raise UnsupportedError(f"transformers {transformers.__version__} cannot fuse attention")
    name = "onnxruntime"
    transformers.AttentionInterface.register(name, attend)
    transformers.AttentionMaskInterface.register(name, transformers.masking_utils.eager_mask)
    return name
