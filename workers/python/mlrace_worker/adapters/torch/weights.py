"""The memory that a loaded model's weights take."""

from __future__ import annotations

from typing import Any, Callable

import torch

from ... import memory
from ...models.torch_model import count_parameters


def release_from_file() -> Callable[[Any], None]:
    """What gives back the pages of a weight's file, once the weight has been copied."""
    mapped = memory.MappedFiles()
    return lambda weight: mapped.evict(weight.data_ptr(), weight.numel() * weight.element_size())


def is_quantized(model: Any) -> bool:
    return any(".quantized." in type(layer).__module__ for layer in model.modules())


def quantized_share(model: Any) -> float:
    """Of all the weights. The quantized layers hold theirs packed, and not as parameters."""
    layers = [one for one in model.modules() if isinstance(one, torch.ao.nn.quantized.Linear)]
    quantized: int = sum(layer.in_features * layer.out_features for layer in layers)
    biases: int = sum(layer.out_features for layer in layers if layer.bias() is not None)
    return round(quantized / (quantized + biases + count_parameters(model)), 3)


def sizes(model: Any) -> dict[str, int]:
    """`weight_bytes` and `lookup_bytes` of docs/protocol.md."""
    weights = {id(weight): _bytes_of(weight) for weight in model.parameters()}
    packed = sum(
        layer.in_features * layer.out_features
        for layer in model.modules()
        if isinstance(layer, torch.ao.nn.quantized.Linear)
    )
    tables = {id(one.weight) for one in model.modules() if isinstance(one, torch.nn.Embedding)}
    tables -= {id(one.weight) for one in model.modules() if isinstance(one, torch.nn.Linear)}
    return {
        "weight_bytes": sum(weights.values()) + packed,
        "lookup_bytes": sum(weights[table] for table in tables),
    }


def _bytes_of(weight: Any) -> int:
    """A quantized weight poses as floats, and holds its real tensors within."""
    if hasattr(weight, "__tensor_flatten__"):
        return sum(_bytes_of(getattr(weight, name)) for name in weight.__tensor_flatten__()[0])
    return int(weight.numel() * weight.element_size())
