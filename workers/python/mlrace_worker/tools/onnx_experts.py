"""Rewrites a mixture of experts so that its trace holds for any routing of the tokens."""

from __future__ import annotations

from typing import Any

import torch

from ..errors import UnsupportedError

_COUNT_NAMES = ("num_local_experts", "num_experts", "n_routed_experts")


class _Experts(torch.nn.Module):  # type: ignore[misc]
    """Each expert multiplies only its own tokens, by matrices that a quantizer can find."""

    def __init__(self, stacked: Any) -> None:
        super().__init__()
        self.up = _layers(stacked, "gate_up_proj" if stacked.has_gate else "up_proj")
        self.down = _layers(stacked, "down_proj")
        self.activate = stacked._apply_gate if stacked.has_gate else stacked.act_fn

    def forward(self, hidden_states: Any, top_k_index: Any, top_k_weights: Any) -> Any:
        per_token = int(top_k_index.shape[1])
        choices = top_k_index.flatten()
        places, results = [], []
        for expert, (up, down) in enumerate(zip(self.up, self.down)):
            chosen = (choices == expert).nonzero().flatten()
            places.append(chosen)
            results.append(down(self.activate(up(hidden_states[chosen // per_token]))))
        by_token = torch.cat(results)[torch.cat(places).argsort()]
        weighted = by_token * top_k_weights.reshape(-1, 1)
        return weighted.reshape(-1, per_token, int(weighted.shape[1])).sum(1)


def _layers(stacked: Any, name: str) -> Any:
    """A Linear layer for each slice of the weight of this name."""
    layers = torch.nn.ModuleList()
    for expert, stored in enumerate(getattr(stacked, name)):
        weight = stored.T.contiguous() if stacked.is_transposed else stored
        layer = torch.nn.Linear(*weight.shape[::-1], bias=stacked.has_bias, device="meta")
        layer.weight = torch.nn.Parameter(weight)
        if stacked.has_bias:
            layer.bias = torch.nn.Parameter(getattr(stacked, f"{name}_bias")[expert])
        layers.append(layer)
    return layers.requires_grad_(False)


def make_traceable(model: Any) -> Any:
    """transformers' kernels have no ONNX operators, and its loop fixes the example's routing."""
    stacks = {name: module for name, module in model.named_modules() if _is_stacked(module)}
    for name, stacked in stacks.items():
        model.set_submodule(name, _Experts(stacked))
    config = getattr(model.config, "text_config", model.config)
    counts = (getattr(config, name, None) for name in _COUNT_NAMES)
    has_experts = any("expert" in name for name, _ in model.named_parameters())
    if not stacks and has_experts and any(counts):
        raise UnsupportedError(f"mlrace cannot export the experts of {config.model_type} to ONNX")
    return model


def _is_stacked(module: Any) -> bool:
    """Whether it has the layout of transformers' `use_experts_implementation`, and no more."""
    return hasattr(module, "has_gate") and not getattr(module, "has_post_expert_norm", False)
