"""A model in PyTorch, as the adapter and the set-up tools call it.

`Source.load_torch` returns a transformers model, or any other module within a `WrappedModule`.
"""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any, Callable, Iterable, Mapping, Sequence

import torch

from .. import signatures
from ..tensors import Tensor
from . import Postprocess

_NO_WEIGHT = torch.empty(0)  # PyTorch's int8 layers hold no parameters.


class WrappedModule(torch.nn.Module):  # type: ignore[misc]
    """Gives any module the little of a transformers model's interface that mlrace uses.

    `call(module, **inputs)` returns the step's one output. `attention` is reported as the kind
    of attention that ran, if the module has any.
    """

    def __init__(
        self, module: Any, call: Callable[..., Any], model_type: str, attention: str | None = None
    ) -> None:
        super().__init__()
        self.base_model = module
        self.call = call
        self.config = SimpleNamespace(model_type=model_type, _attn_implementation=attention)
        self.eval().requires_grad_(False)

    @property
    def dtype(self) -> Any:
        return next(self.base_model.parameters(), _NO_WEIGHT).dtype

    @property
    def device(self) -> Any:
        return next(self.base_model.parameters(), _NO_WEIGHT).device

    def forward(self, **inputs: Any) -> tuple[Any]:
        return (self.call(self.base_model, **inputs),)


class PositionalModel(torch.nn.Module):  # type: ignore[misc]
    """Positional tensors in, the hidden state or the logits out, as tracers and exporters need."""

    def __init__(
        self, model: Any, input_names: Sequence[str], postprocess: Postprocess | None = None
    ) -> None:
        super().__init__()
        self.model = model
        self.input_names = tuple(input_names)
        self.postprocess = postprocess
        self.switches = cache_off(model)
        self.eval()

    def forward(self, *inputs: Any) -> Any:
        named = dict(zip(self.input_names, inputs))
        output = self.model(**named, **self.switches)[0]
        return output if self.postprocess is None else self.postprocess(output, named, torch)


def cache_off(model: Any) -> dict[str, bool]:
    """The arguments that keep one pass from building a cache for the next."""
    return dict.fromkeys(signatures.accepted(model.forward, ("use_cache", "use_mems")), False)


def with_batched_experts(model: Any) -> Any:
    """Only PyTorch has the grouped matrix product that a mixture of experts uses by default."""
    if (
        hasattr(model, "_can_set_experts_implementation")
        and model._can_set_experts_implementation()
    ):
        model.set_experts_implementation("batched_mm")
    return model


def input_names(model: Any, offered: Iterable[str]) -> list[str]:
    """Those of `offered` that the model takes."""
    takes_all = isinstance(model, WrappedModule)  # Its source has described them itself.
    return list(offered) if takes_all else signatures.accepted(model.forward, offered)


def place_inputs(model: Any, inputs: Mapping[str, Tensor]) -> dict[str, Any]:
    """Those of `inputs` that the model takes, on its device."""
    return {name: place(model, inputs[name].to_numpy()) for name in input_names(model, inputs)}


def place(model: Any, array: Any) -> Any:
    """A tensor on the model's device; of the model's dtype, unless it holds integers."""
    tensor = torch.tensor(array, device=model.device)
    return tensor.to(model.dtype) if tensor.is_floating_point() else tensor


def count_parameters(model: Any) -> int:
    return sum(weight.numel() for weight in model.parameters())
