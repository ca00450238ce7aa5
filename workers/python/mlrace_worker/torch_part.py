"""One step of a model that has several parts, behind the face of a transformers model."""

from __future__ import annotations

from typing import Any, Callable, Sequence

import torch


class Part(torch.nn.Module):  # type: ignore[misc]
    """`compute(model, **inputs)` gives the step's one output."""

    def __init__(self, model: Any, compute: Callable[..., Any], config: Any) -> None:
        super().__init__()
        self.base_model, self.compute, self.config = model, compute, config
        self.dtype = next(model.parameters()).dtype
        self.eval().requires_grad_(False)

    @property
    def device(self) -> Any:
        return next(self.base_model.parameters()).device

    def forward(self, **inputs: Any) -> tuple[Any]:
        return (self.compute(self.base_model, **inputs),)


def described(*shape: int, pattern: Sequence[float] = ()) -> dict[str, Any]:
    """An input for mlrace to make: its shape after the batch, and `pattern` repeated, or noise."""
    return {"shape": shape, "pattern": pattern}


def count_parameters(model: Any) -> int:
    return sum(weight.numel() for weight in model.parameters())
