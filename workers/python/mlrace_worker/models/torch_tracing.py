"""Traces a model with TorchScript."""

from __future__ import annotations

from typing import Any, Sequence

import torch
from torch.jit import _trace  # torch.jit stopped exporting it in 2.16.


def trace(model: Any, inputs: Sequence[Any]) -> Any:
    with _RepeatByExpanding():
        return _trace.trace(model, tuple(inputs), check_trace=False)


class _RepeatByExpanding(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """To the tracer, an extent is a tensor on the CPU. Repeating a tensor so often, as SAM does,
    would make an index on the CPU, which a GPU refuses.
    """

    def __torch_function__(
        self, function: Any, _types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if function in (torch.repeat_interleave, torch.Tensor.repeat_interleave):
            given: Any = {**dict(zip(("input", "repeats", "dim"), args)), **kwargs}
            tensor, repeats, dim = given.get("input"), given.get("repeats"), given.get("dim")
            if torch.is_tensor(repeats) and repeats.ndim == 0 and dim is not None:
                dim %= tensor.ndim
                extents = [-1] * tensor.ndim
                extents.insert(dim + 1, repeats)
                return tensor.unsqueeze(dim + 1).expand(extents).flatten(dim, dim + 1)
        return function(*args, **kwargs)
