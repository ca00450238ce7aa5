"""The settings of AdamW, and `fit`, in Keras 2, Keras 3 and tf-keras."""

from __future__ import annotations

import itertools
from typing import Any

from ...errors import UnsupportedError
from ...precision import Precision
from ...primitives import AdamW
from .paused_loop import Pause, PausedLoop


def adamw_settings(adamw: AdamW, precision: Precision) -> dict[str, Any]:
    """The arguments of `make_adamw`."""
    if precision is Precision.BF16:
        raise UnsupportedError("Keras's AdamW rounds its step to 0 in bf16; use mixed-bf16")
    settings: dict[str, Any] = adamw._asdict()
    scale = settings.pop("fp16_loss_scale")
    return {**settings, "loss_scale": scale} if precision is Precision.MIXED_FP16 else settings


def fit_stepwise(keras: Any, model: Any, batches: list[Any]) -> PausedLoop:
    """`fit` on the batches in turn for ever, one step a call."""

    def loop(pause: Pause) -> None:
        total = 0.0

        def after_step(index: int, logs: dict[str, Any]) -> None:
            nonlocal total
            # fit reports the mean loss of the epoch so far.
            total_before, total = total, float(logs["loss"]) * (index + 1)
            pause(total - total_before)

        callback = keras.callbacks.LambdaCallback(on_batch_end=after_step)
        model.fit((one for one in itertools.cycle(batches)), callbacks=[callback], verbose=0)

    return PausedLoop(loop)
