"""The Keras models that steps run: a loaded backbone, with what follows it."""

from __future__ import annotations

from typing import Any, Callable, Sequence

import keras

from ...models import Postprocess
from ...models.keras_model import KerasModel, as_model
from ...primitives import pool


def channels_first(output: Any, transpose: Callable[[Any, Any], Any]) -> Any:
    """A feature map as PyTorch has it. Any other output is left as it is."""
    return transpose(output, (0, 3, 1, 2)) if len(output.shape) == 4 else output


def with_postprocess(model: KerasModel, postprocess: Postprocess, xp: Any) -> Any:
    """It takes the pair of the backbone's inputs, and the same by mlrace's names."""
    body = model.hidden_state_model()

    def call(both: Any) -> Any:
        output = channels_first(body(both[0], training=False), xp.transpose)
        return postprocess(output, both[1], xp)

    return as_model(call, [body])


def with_language_head(model: KerasModel) -> Any:
    """It returns the logits of every position, without a cache."""
    body, head = model.hidden_state_model(), model.language_head()
    return as_model(lambda inputs: head(body(inputs, training=False)), [body])


def with_classifier(body: Any, weights: Sequence[Any], trainable: bool) -> Any:
    """`weights` are the classifier's kernel and bias."""
    width, classes = weights[0].shape
    dense = keras.layers.Dense(classes, dtype="float32", trainable=trainable)
    dense.build((None, width))
    dense.set_weights(weights)

    def call(inputs: Any) -> Any:
        # No dropout, and the stored batch statistics, as in every stack.
        hidden = body(inputs, training=False)
        return dense(pool(hidden, _mean, image_axes=(1, 2)))

    return as_model(call, [body, dense])


def _mean(tensor: Any, axes: Any) -> Any:
    return keras.ops.mean(tensor, axes)  # Not passed on itself, since Keras 2 has no keras.ops.
