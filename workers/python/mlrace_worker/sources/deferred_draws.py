"""Puts off drawing a model's large weights, to draw them on all cores and straight into a file."""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable, Iterable, NamedTuple

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

_DRAWS = (torch.ops.aten.normal_.default, torch.ops.aten.uniform_.default)
# Each block has a generator of its own, so the values do not depend on the number of cores.
_BLOCK = 1 << 20

Sink = Callable[[int, Any], None]  # Takes a block's first index, and its values.


class Draw(NamedTuple):
    """The random fill of a whole tensor."""

    tensor: Any
    operator: Any
    arguments: tuple[Any, ...]
    seed: int


class DeferredDraws(TorchDispatchMode):  # type: ignore[misc]
    """Within it, a large matrix takes no memory until an operator needs its random values."""

    def __init__(self) -> None:
        super().__init__()
        self._draws: dict[int, Draw] = {}  # By the address of their memory.

    def __torch_dispatch__(self, operator: Any, _types: Any, args: Any, kwargs: Any = None) -> Any:
        if operator in _DRAWS and _is_large_and_whole(args[0]):
            seed = int(torch.randint(1 << 31, ()))
            self._draws[_address(args[0])] = Draw(args[0], operator, args[1:], seed)
            return args[0]

        if not operator.is_view:
            tree_map_only(torch.Tensor, lambda tensor: self.fill([tensor]), (args, kwargs))
        return operator(*args, **(kwargs or {}))

    def draw_of(self, tensor: Any) -> Draw | None:
        """None unless the tensor still waits for its values."""
        return self._draws.get(_address(tensor))

    def fill(self, tensors: Iterable[Any]) -> None:
        for tensor in tensors:
            if draw := self._draws.pop(_address(tensor), None):
                carry_out([(draw, _into(draw.tensor.data.view(-1)))])


def carry_out(draws: Iterable[tuple[Draw, Sink]]) -> None:
    def draw_block(draw: Draw, sink: Sink, start: int) -> None:
        generator = torch.Generator().manual_seed(draw.seed + start // _BLOCK)
        # Only in fp32 does PyTorch draw with vector instructions.
        values = torch.empty(min(_BLOCK, draw.tensor.numel() - start), dtype=torch.float32)
        draw.operator(values, *draw.arguments, generator=generator)
        sink(start, values.to(draw.tensor.dtype))

    threads = torch.get_num_threads()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0)), "", torch.set_num_threads, (1,)) as pool:
        blocks = [
            pool.submit(draw_block, draw, sink, start)
            for draw, sink in draws
            for start in range(0, draw.tensor.numel(), _BLOCK)
        ]
        for block in blocks:
            block.result()
    torch.set_num_threads(threads)


def _into(flat: Any) -> Sink:
    def copy(start: int, values: Any) -> None:
        flat[start : start + len(values)] = values

    return copy


def _address(tensor: Any) -> int:
    return int(tensor.untyped_storage().data_ptr()) if tensor.layout is torch.strided else 0


def _is_large_and_whole(tensor: Any) -> bool:
    is_whole = tensor.is_contiguous() and tensor.nbytes == tensor.untyped_storage().nbytes()
    return bool(tensor.is_cpu and tensor.ndim > 1 and tensor.numel() >= _BLOCK and is_whole)
