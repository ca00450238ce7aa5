"""The modules of the reference model, and the work that each does itself in one call."""

from __future__ import annotations

import bisect
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import flop_registry

from ..messages import Message
from ..step import Call
from . import Pass, torch_modules


@dataclass
class _Work:
    operators: set[str] = field(default_factory=set)
    flops: Counter[str] = field(default_factory=Counter)  # By pass.
    weight_bytes: int = 0  # That its products read in the main pass.


class _WorkCounter(TorchDispatchMode):  # type: ignore[misc]
    """Only matrix products and convolutions count as operations."""

    def __init__(self, weights: set[int]) -> None:
        super().__init__()
        self.work = {"": _Work()}  # In the order in which the modules first ran.
        self._weights = weights
        self._paths = [""]
        self._numbers = [0]  # Autograd's, at each of those changes.

    def enter(self, path: str) -> None:
        self.work.setdefault(path, _Work())
        self._paths.append(path)
        self._numbers.append(torch.autograd._get_sequence_nr())

    def __torch_dispatch__(self, func: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func.namespace == "aten" and func._can_decompose():  # As in inference mode.
            with self:
                return func.decompose(*args, **kwargs)
        result = func(*args, **kwargs)
        flops = _count_flops(func, args, kwargs, result)
        if (node := torch._C._current_autograd_node()) is not None:
            path = self._paths[bisect.bisect_right(self._numbers, node._sequence_nr()) - 1]
            self.work[path].flops[Pass.BACKWARD.value] += flops
            return result
        work = self.work[self._paths[-1]]
        work.operators.add(func.name())
        work.flops[Pass.MAIN.value] += flops
        if flops:
            tensors = [one for one in args if isinstance(one, torch.Tensor)]
            work.weight_bytes += sum(
                one.nbytes for one in tensors if one.data_ptr() in self._weights
            )
        return result


def _count_flops(func: Any, args: Any, kwargs: Any, result: Any) -> int:
    if formula := flop_registry.get(func._overloadpacket):
        return int(formula(*args, **kwargs, out_val=result))
    if "scaled_dot_product" not in func.name():
        return 0
    # The library has no formula for the CPU's attention: two products, and five in its gradient.
    is_backward = "backward" in func.name()
    query, key = args[1:3] if is_backward else args[:2]
    return int(2 * (5 if is_backward else 2) * query.numel() * key.shape[-2])


def outline(model: Any, call: Call) -> list[Message]:
    modules = dict(torch_modules.named_modules(model))
    counter = _WorkCounter({weight.data_ptr() for weight in model.parameters()})
    with torch_modules.following(model, counter.enter), counter:
        call()
    return [
        {
            "path": path,
            "class": type(modules[path]).__name__,
            "operators": sorted(work.operators),
            "flops": dict(work.flops),
            "weight_bytes": work.weight_bytes,
        }
        for path, work in counter.work.items()
    ]
