"""Puts a loaded model's weights where, and as, the step needs them."""

from __future__ import annotations

from typing import Any

import torch

from ... import memory
from ...errors import UnsupportedError
from ...models.torch_model import count_parameters
from ...settings import Device


def copy_to_device(model: Any, device: Device) -> None:
    """Copies on the CPU too: loaders leave weights in their file, unaligned for vector loads."""
    mapped = memory.MappedFiles()
    for weight in model.parameters():
        original = weight.data
        weight.data = original.to(device.value, copy=True)
        mapped.evict(original.data_ptr(), original.numel() * original.element_size())
    model.to(device.value)  # Its buffers.


def quantize(model: Any) -> None:
    """Gives the Linear layers int8 weights. They quantize their inputs as they run."""
    from torch.ao import quantization

    layers = {torch.nn.Linear: quantization.per_channel_dynamic_qconfig}
    quantization.quantize_dynamic(model, layers, inplace=True)
    if not is_quantized(model.base_model):  # A quantized head alone does not count.
        raise UnsupportedError(f"{model.config.model_type} has no Linear layers to quantize")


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
