"""Quantizes a model's Linear layers with torchao."""

from __future__ import annotations

from typing import Any

import torch
from torchao import quantization

from ...errors import UnsupportedError
from ...precision import Precision

_GROUP = 32


def quantize(model: Any, precision: Precision) -> float:
    """Returns the share of the weights that it has quantized."""
    if precision is Precision.INT4:
        # With fp32 activations, its kernel takes fifty times as long.
        for weight in model.parameters():
            weight.data = weight.data.to(torch.bfloat16)
    total = sum(weight.numel() for weight in model.parameters())
    head = getattr(model, "get_output_embeddings", lambda: None)()
    table: Any = None if head is None else model.get_input_embeddings().weight
    done = 0
    for layer in model.modules():
        if not isinstance(layer, torch.nn.Linear):
            continue
        # As in the other quantizers, the head keeps 8 bits.
        config = _int8() if precision is Precision.INT8 or layer is head else _int4(layer)
        if config is not None:
            total += layer.weight.numel() if layer.weight is table else 0
            done += 0 if layer is head and not done else layer.weight.numel()
            quantization.quantize_(layer, config)
    if not done:
        raise UnsupportedError(f"{model.config.model_type} has no Linear layers to quantize")
    return round(done / total, 3)


def _int8() -> Any:
    """Activations stay as they are, since a decoder's have outliers that 8 bits cannot hold."""
    return quantization.Int8WeightOnlyConfig(version=2, set_inductor_config=False)


def _int4(layer: Any) -> Any:
    """None for a shape that the kernel does not take."""
    if layer.in_features % _GROUP or layer.out_features % 16:
        return None
    if layer.weight.is_cuda:
        raise UnsupportedError("mlrace has torchao's int4 only on the CPU")
    from torchao.prototype.quantization.int4 import PrototypeInt4WeightOnlyConfig

    return PrototypeInt4WeightOnlyConfig(group_size=_GROUP, set_inductor_config=False)
