"""`fit` with `steps_per_execution`, which comes back to Python only once in several steps."""

from __future__ import annotations

import collections
import itertools
from typing import Any

import keras

from ...step import Call
from ..common.paused_loop import Pause, PausedLoop


class FirstLosses(keras.metrics.Metric):  # type: ignore[misc]
    """The loss of the first batch in each of the latest passes. `fit` itself gives only a mean."""

    def __init__(self, loss: Any, batches: int, passes: int) -> None:
        super().__init__(name="first_losses")
        self._loss, self._batches, self._passes = loss, batches, passes
        self._step = self.add_variable((), "zeros")
        self._losses = self.add_variable((passes,), "zeros")

    def update_state(self, labels: Any, output: Any, sample_weight: Any = None) -> None:
        is_its_place = keras.ops.arange(self._passes, dtype="float32") * self._batches == self._step
        loss = self._loss(labels, output, sample_weight)
        self._losses.assign(keras.ops.where(is_its_place, loss, self._losses.value))
        self._step.assign((self._step + 1) % (self._batches * self._passes))

    def result(self) -> dict[str, Any]:
        return {f"pass_{number}": self._losses[number] for number in range(self._passes)}


def fit_in_executions(model: Any, batches: list[Any]) -> Call:
    """A call makes `steps_per_execution` passes over the batches, so that its executions are whole.

    The n-th call returns the first loss of the n-th pass, as a call of one pass would.
    """
    passes = model.steps_per_execution
    losses: collections.deque[float] = collections.deque()
    executions = itertools.count(1)

    def loop(pause: Pause) -> None:
        def after_execution(_index: int, logs: dict[str, Any]) -> None:
            if next(executions) % len(batches) == 0:
                losses.extend(float(logs[f"pass_{number}"]) for number in range(passes))
                pause(losses.popleft())

        callback = keras.callbacks.LambdaCallback(on_batch_end=after_execution)
        model.fit((one for one in itertools.cycle(batches)), callbacks=[callback], verbose=0)

    return PausedLoop(loop)
