"""The training step with a GradientTape, on one replica or several."""

from __future__ import annotations

import functools
from typing import Any, Callable

import tensorflow as tf

from ...frameworks import tf_runtime
from ...step import Call
from .modes import Compiler, Mode


class TapeStep:
    """Trains `weights` on the cross-entropy of `logits(inputs)`."""

    def __init__(self, logits: Callable[[Any], Any], weights: list[Any], optimizer: Any) -> None:
        self._logits = logits
        self._weights = weights
        self._optimizer = optimizer
        # Built now, since making its variables in the first call would trace the step twice.
        getattr(optimizer, "inner_optimizer", optimizer).build(weights)

    def build_call(self, compiler: Compiler, batch: tuple[Any, ...]) -> Call:
        def step(*batch: Any) -> Any:
            return self._update(self._loss_and_gradients, *batch)

        return compiler.build_call(step, *batch)

    def build_mirrored_call(self, compiler: Compiler, batch: Any, strategy: Any) -> Call:
        """XLA cannot compile across replicas, so it gets each one's passes without the update."""
        loss_and_gradients: Callable[..., Any] = self._loss_and_gradients
        if compiler.mode is Mode.XLA:
            loss_and_gradients = compiler.compile(loss_and_gradients, jit_compile=True)

        def step(*shares: Any) -> Any:
            losses = strategy.run(lambda *own: self._update(loss_and_gradients, *own), shares)
            return strategy.reduce("sum", losses, axis=None)

        # Under XLA, the function to read back is the inner one.
        whole = tf.function(step) if compiler.mode is Mode.XLA else compiler.compile(step)
        return functools.partial(whole, *tf_runtime.distribute_batch(strategy, batch))

    def _loss_and_gradients(self, inputs: Any, labels: Any, label_weights: Any) -> Any:
        optimizer = self._optimizer
        is_scaled = hasattr(optimizer, "get_scaled_loss")
        with tf.GradientTape() as tape:
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, self._logits(inputs))
            loss = tf.reduce_sum(losses * label_weights)
            scaled = optimizer.get_scaled_loss(loss) if is_scaled else loss
        gradients = tape.gradient(scaled, self._weights, unconnected_gradients="zero")
        # AdamW updates every row anyway, and XLA cannot size an embedding's sparse gradient.
        gradients = [tf.convert_to_tensor(gradient) for gradient in gradients]
        return loss, optimizer.get_unscaled_gradients(gradients) if is_scaled else gradients

    def _update(self, loss_and_gradients: Callable[..., Any], *batch: Any) -> Any:
        loss, gradients = loss_and_gradients(*batch)
        self._optimizer.apply_gradients(zip(gradients, self._weights))
        return loss
