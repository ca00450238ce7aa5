"""What the exporters from PyTorch share."""

from __future__ import annotations

import traceback
from typing import Any, Callable, Sequence

import torch

from .. import tensors
from ..errors import ErrorKind, UnsupportedError, classify, summarize
from ..messages import Message
from ..models import ModelSpec, torch_model
from .requests import ExportRequest


def load_backbone(request: ExportRequest, attention: str | None) -> tuple[Any, dict[str, Any]]:
    """The backbone, and its example inputs."""
    model = request.source().load_torch(ModelSpec(attention=attention))
    model.to(request.settings.device.value)
    inputs = torch_model.place_inputs(model, tensors.read(request.inputs))
    return torch_model.PositionalModel(model, list(inputs)), inputs


def free_axes(tensor: Any) -> dict[int, str]:
    """The batch, and the length of tokens. Images and the like have their config's size."""
    has_seq = tensor.ndim == 2 and not tensor.is_floating_point()
    return {0: "batch", 1: "seq"} if has_seq else {0: "batch"}


def first_that_works(target: str, exporters: Sequence[Callable[[], Any]]) -> Message:
    """Tries the exporters in turn. If all fail, the first one's error is the reason."""
    failures = []
    for exporter in exporters:
        try:
            with torch.no_grad():
                exporter()
        except Exception as error:
            if classify(error) is not ErrorKind.ERROR:
                raise
            traceback.print_exc()
            failures.append(error)
        else:
            return {}
    cause = failures[0].__cause__ or failures[0]
    raise UnsupportedError(f"cannot export the model to {target}: {summarize(cause)}")
