"""The optimizer and `fit` of Keras 2, Keras 3 and tf-keras. `keras` is the one in use."""

from __future__ import annotations

import itertools
from typing import Any

from ...errors import UnsupportedError
from ...precision import Precision
from ...primitives import AdamW
from .paused_loop import Pause, PausedLoop


def make_optimizer(keras: Any, adamw: AdamW, precision: Precision, adamw_class: Any = None) -> Any:
    """`adamw_class` takes the place of Keras's own AdamW."""
    if precision is Precision.BF16:
        raise UnsupportedError("Keras's AdamW rounds its step to 0 in bf16; use mixed-bf16")
    moments = {"beta_1": adamw.beta_1, "beta_2": adamw.beta_2, "epsilon": adamw.epsilon}
    if adamw.weight_decay:
        adamw_class = adamw_class or keras.optimizers.AdamW
        optimizer = adamw_class(adamw.learning_rate, adamw.weight_decay, **moments)
    else:
        optimizer = keras.optimizers.Adam(adamw.learning_rate, **moments)
    if precision is not Precision.MIXED_FP16:
        return optimizer
    return keras.mixed_precision.LossScaleOptimizer(optimizer, initial_scale=adamw.fp16_loss_scale)


def cross_entropy(keras: Any) -> Any:
    """A sum, since the labels' weights make it a mean."""
    return keras.losses.SparseCategoricalCrossentropy(from_logits=True, reduction="sum")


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
