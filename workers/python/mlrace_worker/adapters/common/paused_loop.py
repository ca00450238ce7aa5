"""Runs a framework's own training loop one step a call, so that it can take turns in a race."""

from __future__ import annotations

import queue
import threading
from typing import Any, Callable

from ...errors import WorkerError

Pause = Callable[[Any], None]


class PausedLoop:
    """`loop(pause)` runs in a thread, and calls `pause(loss)` after each of its steps.

    Calling this object lets the loop take one step, and returns that step's loss.
    """

    def __init__(self, loop: Callable[[Pause], None]) -> None:
        # What the thread is to do: run a function, or with None take a step.
        self._orders: queue.SimpleQueue[Callable[[], Any] | None] = queue.SimpleQueue()
        self._results: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=self._run, args=(loop,), daemon=True).start()

    def __call__(self) -> Any:
        return self.run(None)

    def run(self, function: Callable[[], Any] | None) -> Any:
        """Calls `function` in the loop's thread, between two steps."""
        self._orders.put(function)
        result = self._results.get()
        if isinstance(result, BaseException):
            raise result
        return result

    def _run(self, loop: Callable[[Pause], None]) -> None:
        try:
            self._await_turn()
            loop(self._pause)
            raise WorkerError("the training loop ended by itself")
        except BaseException as error:
            self._results.put(error)

    def _pause(self, loss: Any) -> None:
        self._results.put(loss)
        self._await_turn()

    def _await_turn(self) -> None:
        while function := self._orders.get():
            self._results.put(function())
