"""A training step in TensorFlow, with a GradientTape."""

from __future__ import annotations

from typing import Any, Callable, Sequence

import tensorflow as tf

from ..primitives import pool


class TapeStep:
    """Trains `weights` on `loss_of(*batch)`."""

    def __init__(self, loss_of: Callable[..., Any], weights: list[Any], optimizer: Any) -> None:
        self._loss_of, self._weights, self._optimizer = loss_of, weights, optimizer
        # Built now, since making its variables in the first call would trace the step twice.
        getattr(optimizer, "inner_optimizer", optimizer).build(weights)

    def update(self, *batch: Any) -> Any:
        """Returns the loss."""
        return self.apply(*self.loss_and_gradients(*batch))

    def loss_and_gradients(self, *batch: Any) -> Any:
        optimizer = self._optimizer
        is_scaled = hasattr(optimizer, "get_scaled_loss")
        with tf.GradientTape() as tape:
            loss = self._loss_of(*batch)
            scaled = optimizer.get_scaled_loss(loss) if is_scaled else loss
        gradients = tape.gradient(scaled, self._weights, unconnected_gradients="zero")
        # AdamW updates every row anyway, and XLA cannot size an embedding's sparse gradient.
        gradients = [tf.convert_to_tensor(gradient) for gradient in gradients]
        return loss, optimizer.get_unscaled_gradients(gradients) if is_scaled else gradients

    def apply(self, loss: Any, gradients: list[Any]) -> Any:
        self._optimizer.apply_gradients(zip(gradients, self._weights))
        return loss


def logits_of(output: Any, classifier: Sequence[Any]) -> Any:
    """`classifier` is a kernel and a bias, or empty if the output holds logits already."""
    output = tf.cast(output, tf.float32)
    return pool(output, tf.reduce_mean) @ classifier[0] + classifier[1] if classifier else output


def weighted_loss(logits: Any, labels: Any, label_weights: Any) -> Any:
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)
    return tf.reduce_sum(losses * label_weights)
