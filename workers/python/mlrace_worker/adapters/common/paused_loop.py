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
        self._losses: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._turn = threading.Semaphore(0)
        threading.Thread(target=self._run, args=(loop,), daemon=True).start()

    def __call__(self) -> Any:
        self._turn.release()
        loss = self._losses.get()
        if isinstance(loss, BaseException):
            raise loss
        return loss

    def _run(self, loop: Callable[[Pause], None]) -> None:
        self._turn.acquire()
        try:
            loop(self._pause)
            raise WorkerError("the training loop ended by itself")
        except BaseException as error:
            self._losses.put(error)

    def _pause(self, loss: Any) -> None:
        self._losses.put(loss)
        self._turn.acquire()
