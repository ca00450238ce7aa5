"""What the exporters from PyTorch share."""

from __future__ import annotations

import operator
import traceback
from typing import Any, Callable, NamedTuple, Sequence

import torch

from .. import tensors
from ..data.preprocessor import SEQ, ModelInput
from ..errors import ErrorKind, UnsupportedError, classify, summarize
from ..messages import Message
from ..models import ModelPart, ModelSpec, torch_model, torch_tracing
from .requests import ExportRequest

ONE_LENGTH = "its trace holds for one length of input only"


class Exportable(NamedTuple):
    """The part of a model that the task runs, as a function of its example inputs."""

    module: Any
    inputs: dict[str, Any]
    free_axes: dict[str, dict[int, str]]  # Of each input, with their names.
    is_whole: bool  # With its head, whose output need not have the inputs' axes.

    @property
    def arguments(self) -> tuple[Any, ...]:
        return tuple(self.inputs.values())


def load_exportable(
    request: ExportRequest, attention: str | None, adapt: Callable[[Any], Any] = lambda model: model
) -> Exportable:
    source, part = request.source(), request.settings.task.part
    model = adapt(source.load_torch(ModelSpec(part, attention=attention)))
    model.to(request.settings.device.value)
    inputs = torch_model.place_inputs(model, tensors.read(request.inputs))
    if own_axes := source.free_axes():
        axes = {name: own_axes[name] for name in inputs}
    elif part is ModelPart.WHOLE:
        described = source.head().preprocessor.inputs()
        axes = {name: _described_axes(described[name]) for name in inputs}
    else:
        axes = {name: _usual_axes(tensor) for name, tensor in inputs.items()}
    module = torch_model.PositionalModel(model, list(inputs))
    return Exportable(module, inputs, axes, part is ModelPart.WHOLE or bool(own_axes))


def _usual_axes(tensor: Any) -> dict[int, str]:
    """The batch, and the length of tokens. Images and the like have their config's size."""
    has_seq = tensor.ndim == 2 and not tensor.is_floating_point()
    return {0: "batch", 1: "seq"} if has_seq else {0: "batch"}


def _described_axes(described: ModelInput) -> dict[int, str]:
    """Named from the last, so that an image and its mask share theirs."""
    rank = len(described.shape)
    names = {axis + 1: f"extent_{rank - axis}" for axis in described.free_axes}
    return {0: "batch", **({1: "seq"} if described.shape == (SEQ,) else names)}


def trace(model: Exportable) -> Any:
    """Refuses a trace that holds only for the example's length, as that of a loop over tokens."""
    traced = torch_tracing.trace(model.module, model.arguments)
    shorter = [
        tensor[:, :-1] if model.free_axes[name].get(1) == "seq" else tensor
        for name, tensor in model.inputs.items()
    ]
    if all(map(operator.is_, shorter, model.arguments)):
        return traced
    try:
        expected = model.module(*shorter)
    except Exception:  # The model itself takes only some lengths.
        return traced
    try:
        with torch.jit.optimized_execution(False):
            torch.testing.assert_close(traced(*shorter), expected, rtol=1e-2, atol=1e-2)
    except (RuntimeError, AssertionError):
        raise UnsupportedError(ONE_LENGTH) from None
    return traced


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
