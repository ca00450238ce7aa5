"""A model of your own, for `mlrace run examples/model.py`."""

from __future__ import annotations

from typing import Any

import torch


def build() -> Any:
    """Load your trained weights here. mlrace takes them once, and gives them to every stack."""
    layer = torch.nn.TransformerEncoderLayer(128, 4, 512, batch_first=True)
    return torch.nn.Sequential(torch.nn.Embedding(1000, 128), layer, torch.nn.Linear(128, 10))


def inputs(batch: int, seq: int) -> tuple[Any, ...]:
    return (torch.randint(1000, (batch, seq)),)
