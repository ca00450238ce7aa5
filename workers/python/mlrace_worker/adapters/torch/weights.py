"""Puts a loaded model's weights where, and as, the step needs them."""

from __future__ import annotations

from typing import Any

import torch

from ... import memory
from ...errors import UnsupportedError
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
