"""AdamW in Keras 2, Keras 3 and tf-keras. `library` is the one in use."""

from __future__ import annotations

from typing import Any


def make_adamw(
    library: Any, weight_decay: float, loss_scale: float = 0, dense: bool = False, **adam: float
) -> Any:
    """`dense` is for Keras 3 on TensorFlow, which squares sparse gradients before it adds them."""
    adamw_class = library.optimizers.AdamW
    if dense:

        class AdamW(adamw_class):  # type: ignore[misc,valid-type]
            """Makes each gradient dense first."""

            def update_step(self, gradient: Any, *arguments: Any) -> None:
                import tensorflow as tf

                super().update_step(tf.convert_to_tensor(gradient), *arguments)

        adamw_class = AdamW
    if weight_decay:
        optimizer = adamw_class(weight_decay=weight_decay, **adam)
    else:
        optimizer = library.optimizers.Adam(**adam)
    if loss_scale:
        return library.mixed_precision.LossScaleOptimizer(optimizer, initial_scale=loss_scale)
    return optimizer


def summed_cross_entropy(library: Any) -> Any:
    """A sum, since the labels' weights make it a mean."""
    return library.losses.SparseCategoricalCrossentropy(from_logits=True, reduction="sum")
