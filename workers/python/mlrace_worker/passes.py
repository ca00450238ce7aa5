"""A step that passes over several batches of the user's data."""

from __future__ import annotations

from typing import Any, Callable, Mapping, NamedTuple, Sequence

from . import cuda
from .step import MODEL_OUTPUT, Call, Case, Step, shapes_of
from .tensors import Tensor


class Predictor(NamedTuple):
    """A model that takes one batch after another, and keeps what it has compiled for each shape."""

    place: Callable[[Mapping[str, Tensor]], Any]  # Puts a batch on the device. It is not timed.
    call: Callable[[Any], Any]  # From what `place` gave to the one output.


def step_over(predictor: Predictor, case: Case, on_gpu: bool) -> Step:
    def answer(placed: Any) -> Any:
        output = predictor.call(placed)
        if on_gpu:  # Or the batches would overlap, and their mean time would be no latency.
            cuda.synchronize()
        return output

    named = {f"batch {number}": batch for number, batch in enumerate(case.batches)}
    named = named or {MODEL_OUTPUT: case.inputs}
    batches = {name: predictor.place(batch) for name, batch in named.items()}
    return Step(
        call=lambda: {name: answer(placed) for name, placed in batches.items()},
        shapes=shapes_of(case.inputs),
        answer=lambda batch: answer(predictor.place(batch)),
    )


def in_turn(calls: Sequence[Call]) -> Call:
    """Training steps, of which the first one's loss comes back. It depends on no other step."""
    first, *others = calls

    def call() -> Any:
        loss = first()
        for other in others:
            other()
        return loss

    return call if others else first
