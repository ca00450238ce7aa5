"""Runs a framework's own training loop one step a call, so that it can take turns in a race."""

from __future__ import annotations

import itertools
import queue
import threading
from typing import Any, Callable

from .errors import WorkerError


class Stepwise:
    """`loop(pause)` runs in a thread, and calls `pause(loss)` after each of its steps."""

    def __init__(self, loop: Callable[[Callable[[Any], None]], None]) -> None:
        self._losses: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._turn = threading.Semaphore(0)
        threading.Thread(target=self._run, args=(loop,), daemon=True).start()

    def __call__(self) -> Any:
        self._turn.release()
        loss = self._losses.get()
        if isinstance(loss, BaseException):
            raise loss
        return loss

    def _run(self, loop: Callable[[Callable[[Any], None]], None]) -> None:
        self._turn.acquire()
        try:
            loop(self._pause)
            raise WorkerError("the training loop ended by itself")
        except BaseException as error:
            self._losses.put(error)

    def _pause(self, loss: Any) -> None:
        self._losses.put(loss)
        self._turn.acquire()


def keras_fit(keras: Any, model: Any, batch: tuple[Any, ...]) -> Stepwise:
    """`fit` on the same batch for ever, in Keras 2, Keras 3 or tf-keras."""

    def loop(pause: Callable[[Any], None]) -> None:
        total = 0.0

        def after_step(index: int, logs: dict[str, Any]) -> None:
            nonlocal total
            # fit reports the mean loss of the epoch so far.
            earlier, total = total, float(logs["loss"]) * (index + 1)
            pause(total - earlier)

        callback = keras.callbacks.LambdaCallback(on_batch_end=after_step)
        model.fit((batch for _ in itertools.count()), callbacks=[callback], verbose=0)

    return Stepwise(loop)
