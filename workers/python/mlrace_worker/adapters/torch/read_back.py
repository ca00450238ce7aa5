"""The keys of `effective` that tell how a PyTorch model really ran."""

from __future__ import annotations

from typing import Any

import torch

from ... import precision
from ...frameworks import inductor
from ...techniques import torch_cuda, wrap
from . import weights
from .choices import Choices
from .modes import Mode


def of_model(model: Any, choices: Choices) -> dict[str, Any]:
    def probe() -> tuple[Any, list[str]]:
        one = torch.ones(1, 1, dtype=model.dtype, device=model.device)
        return torch.mm(one, one).dtype, _attention_kernels()

    product_dtype, kernels = wrap(probe, choices.context())()
    ran_in = precision.read_back(model.dtype, product_dtype)
    if choices.uses_torchao or weights.is_quantized(model):
        ran_in = choices.settings.precision.value
    attention = model.config._attn_implementation
    found = {
        "precision": ran_in,
        "attention": "sdpa" if attention == "packed" else attention,
        "kernel": kernels[0] if len(kernels) == 1 else None,
        "static_cache_length": getattr(model, "_previous_max_cache_length", None),
    }
    return {key: value for key, value in found.items() if value}


def of_mode(choices: Choices) -> dict[str, Any]:
    """It also forbids recompilation."""
    if choices.mode is Mode.SCRIPT:
        return {"compiled_graphs": 1, "freezing": True}
    if choices.mode is Mode.GRAPHS:
        return {"cuda_graphs": bool(torch_cuda.captured)}
    if choices.mode is Mode.COMPILE:
        return {
            **inductor.seal(),
            "mode": choices.compile_mode,
            "freezing": torch._inductor.config.freezing,
            "shapes": "dynamic" if choices.any_shape else "static",
        }
    return {}


def _attention_kernels() -> list[str]:
    switches = {"flash": "flash", "efficient": "mem_efficient", "cudnn": "cudnn", "math": "math"}
    cuda = torch.backends.cuda
    return [
        kernel for kernel, name in switches.items() if getattr(cuda, f"{name}_sdp_enabled", bool)()
    ]
