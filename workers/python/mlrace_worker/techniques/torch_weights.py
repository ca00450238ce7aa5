"""Puts a PyTorch model's weights where, and as, its steps need them."""

from __future__ import annotations

from typing import Any, Callable

import torch


def place_weights(
    model: Any, device: str, dtype: str, copied: Callable[[Any], None] = lambda original: None
) -> None:
    """Copies on the CPU too: loaders leave weights in their file, unaligned for vector loads."""
    # The constants that a model computes need their bits, and are not among these.
    saved = {id(one): one for one in model.state_dict(keep_vars=True).values()}.values()
    floats = [one for one in saved if torch.is_tensor(one) and one.is_floating_point()]
    # A loader that has narrowed some has left the others in fp32 on purpose.
    narrows = all(one.dtype == torch.float32 for one in floats)
    for weight in floats:
        original = weight.data
        weight.data = original.to(device, getattr(torch, dtype) if narrows else None, copy=True)
        copied(original)
    model.to(device)


def channels_last(model: Any) -> int:
    """Lays out the convolutions' weights as the fastest kernels read them. Activations follow."""
    layers = [one for one in model.modules() if isinstance(one, torch.nn.Conv2d)]
    if not layers:
        raise NotImplementedError("the model has no convolution")
    for layer in layers:
        layer.to(memory_format=torch.channels_last)
    return len(layers)


def quantize_dynamically(model: Any) -> None:
    """Gives the Linear layers int8 weights. They quantize their inputs as they run."""
    from torch.ao import quantization

    layers = {torch.nn.Linear: quantization.per_channel_dynamic_qconfig}
    quantization.quantize_dynamic(model, layers, inplace=True)


def quantize_with_torchao(model: Any, precision: str, activations: bool = False) -> float:
    """Quantizes the Linear layers, and returns their share of the weights."""
    from torchao.quantization import quantize_

    total = sum(weight.numel() for weight in model.parameters())
    head = getattr(model, "get_output_embeddings", lambda: None)()
    table: Any = None if head is None else model.get_input_embeddings().weight
    done = 0
    for layer in model.modules():
        if not isinstance(layer, torch.nn.Linear):
            continue
        # As in the other quantizers, the head keeps 8 bits.
        own = "int8" if layer is head and precision == "int4" else precision
        if config := _torchao_config(layer, own, activations):
            total += layer.weight.numel() if layer.weight is table else 0
            done += 0 if layer is head and not done else layer.weight.numel()
            quantize_(layer, config)
    if not done:
        raise NotImplementedError("the model has no Linear layers to quantize")
    return round(done / total, 3)


def _torchao_config(layer: Any, precision: str, activations: bool) -> Any:
    """None for a shape that the kernel does not take."""
    from torchao import quantization

    plain = {"set_inductor_config": False}
    if precision == "int8" and activations:
        return quantization.Int8DynamicActivationInt8WeightConfig(version=2, **plain)
    if precision == "int8":
        return quantization.Int8WeightOnlyConfig(version=2, **plain)
    if layer.in_features % 32 or layer.out_features % 16:
        return None
    if precision == "fp8" and activations:
        by_row = quantization.PerRow()
        return quantization.Float8DynamicActivationFloat8WeightConfig(granularity=by_row, **plain)
    if precision == "fp8":
        return quantization.Float8WeightOnlyConfig(**plain)
    if layer.weight.is_cuda:
        packing = "tile_packed_to_4d"
        return quantization.Int4WeightOnlyConfig(32, int4_packing_format=packing, **plain)
    from torchao.prototype.quantization.int4 import PrototypeInt4WeightOnlyConfig

    return PrototypeInt4WeightOnlyConfig(group_size=32, **plain)
