"""Makes a PyTorch model's fresh weights fit to show whether another stack loads them all."""

from __future__ import annotations

from typing import Any

import torch

from .deferred_draws import DeferredDraws

_NOISE = 0.02  # The spread with which transformers initialises most matrices.
_NEGLIGIBLE, _HUGE = 1e-6, 20


def perturb(model: Any, draws: DeferredDraws) -> Any:
    """Biases start at 0 and norms at 1, where a loader that dropped them would still agree."""
    for weight in model.parameters():
        # DINOv3's registers may be empty.
        if not weight.numel() or draws.draw_of(weight):
            continue
        least, most = weight.data.aminmax()
        if weight.ndim == 1 or most - least < _NEGLIGIBLE:
            weight.data.add_(torch.randn_like(weight), alpha=_NOISE)
        elif most > _HUGE:  # Frequencies, as in SAM, whose sines would be all rounding error.
            weight.data.div_(weight.std())
    for name, statistic in model.named_buffers():
        if name.endswith(("running_mean", "running_var")):
            statistic.add_(torch.randn_like(statistic), alpha=_NOISE)
    return model
