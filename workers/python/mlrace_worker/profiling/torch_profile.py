"""PyTorch's profiler. A mark among its events names the modules of the operators that follow."""

from __future__ import annotations

import contextlib
import re
from typing import Any, Iterable, Iterator, Sequence

import torch

from ..step import Call
from . import Operator, Pass, Profile, time_call

MARK = "mlrace:"
_BACKWARD = "autograd::engine::evaluate_function"
# Inductor names a loop after all that it was made from, but only external kernels multiply.
_PRODUCTS = re.compile(r"scaled_dot_product|attention|(add|b|_)mm|linear|convolution")
_open_scopes = [""]


def mark(path: str) -> None:
    with torch._C._profiler._RecordFunctionFast(MARK + path):
        pass


@contextlib.contextmanager
def scope(path: str) -> Iterator[None]:
    _open_scopes.append(path)
    mark(path)
    try:
        yield
    finally:
        _open_scopes.pop()
        mark(_open_scopes[-1])


def record(call: Call) -> Profile:
    with torch.autograd.profiler.profile(use_kineto=True) as profiler:
        wall_ns = time_call(call)
    # The raw events, since the library takes seconds to make a tree of a generation's.
    events = profiler.kineto_results.events()
    in_order = sorted(events, key=lambda event: (event.start_ns(), -event.duration_ns()))
    return Profile(wall_ns, list(_outermost_operators(in_order)))


def _outermost_operators(events: Iterable[Any]) -> Iterator[Operator]:
    scopes: Sequence[str] = ()
    # Autograd numbers each operator, and gives its gradient the same number.
    scopes_by_number: dict[int, Sequence[str]] = {}
    phase, phase_end, operator_end = Pass.MAIN, 0, 0
    for event in events:
        name, start, length = event.name(), event.start_ns(), event.duration_ns()
        if phase is Pass.BACKWARD and start >= phase_end:
            phase, scopes = Pass.OPTIMIZER, ()
        if name.startswith(MARK):
            scopes = name[len(MARK) :].split(" ")
        elif name.startswith(_BACKWARD):
            phase, phase_end = Pass.BACKWARD, start + length
            scopes = scopes_by_number.get(event.sequence_nr(), ())
        elif "::" in name or "cpp_fused" in name:
            if phase is Pass.MAIN:
                scopes_by_number[event.sequence_nr()] = scopes
            if start >= operator_end and not name.startswith("torch::autograd"):
                operator_end = start + length
                own = _PRODUCTS.sub("", name) if "cpp_fused" in name else name
                yield Operator(own, scopes, phase, start, length)
        scopes_by_number.pop(-1, None)  # That of an operator without a gradient.
