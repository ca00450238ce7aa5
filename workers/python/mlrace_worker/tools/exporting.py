"""What the exporters from PyTorch share."""

from __future__ import annotations

import traceback
from typing import Any, Callable, Sequence

import torch

from .. import tensors, torch_model
from ..errors import UnsupportedError, classify, summarize


def load_backbone(request: dict[str, Any], attention: str | None) -> tuple[Any, dict[str, Any]]:
    """The backbone, and its example inputs."""
    model = torch_model.from_checkpoint(
        request["model_dir"], bool(request.get("trust_remote_code")), torch.float32, attention
    )
    model.to(request.get("settings", {}).get("device", "cpu"))
    inputs = torch_model.accepted_inputs(model, tensors.read(request["inputs"]))
    return torch_model.Backbone(model, list(inputs)), inputs


def free_axes(tensor: Any) -> dict[int, str]:
    """Images, spectrograms and points have the size of their config."""
    has_seq = tensor.ndim == 2 and not tensor.is_floating_point()
    return {0: "batch", 1: "seq"} if has_seq else {0: "batch"}


def first_that_works(target: str, exporters: Sequence[Callable[[], Any]]) -> dict[str, Any]:
    failures = []
    for exporter in exporters:
        try:
            with torch.no_grad():
                exporter()
        except Exception as error:
            if classify(error) != "error":
                raise
            traceback.print_exc()
            failures.append(error)
        else:
            return {}
    cause = failures[0].__cause__ or failures[0]
    raise UnsupportedError(f"cannot export the model to {target}: {summarize(cause)}")
