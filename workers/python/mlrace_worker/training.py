"""What is the same in every framework's training step. See docs/tasks.md."""

from __future__ import annotations

import zlib
from typing import Any, Callable, Iterable, Mapping, Tuple, TypeVar

from .adapters import Settings, Step
from .arrays import to_tensor
from .errors import UnsupportedError

LEARNING_RATE = 1e-5
BETA_1, BETA_2 = 0.9, 0.999
# Keras adds it before the bias correction and the others after; this small, they take one step.
EPSILON = 1e-10
WEIGHT_DECAY = 0.01
LOSS_SCALE = 256.0  # For mixed-fp16. The usual start is so high that the first steps are skipped.

TARGETS = ("labels", "label_weights", "targets")
HEAD = ("head_weight", "head_bias")

Value = TypeVar("Value")
Weights = Callable[[], Iterable[Tuple[str, Any]]]


def split(inputs: Mapping[str, Value]) -> tuple[dict[str, Value], list[Value], list[Value]]:
    """The model's own inputs, the targets, and the classifier's weights if there is one."""
    own = {name: value for name, value in inputs.items() if name not in TARGETS + HEAD}
    return (
        own,
        [inputs[n] for n in TARGETS if n in inputs],
        [inputs[n] for n in HEAD if n in inputs],
    )


def weight_decay(settings: Settings) -> float:
    return 0 if settings.regresses else WEIGHT_DECAY


def pool(hidden: Any, mean: Callable[[Any, Any], Any], space: tuple[int, int] = (2, 3)) -> Any:
    """What a classifier reads: the first token, or the mean of a feature map."""
    return hidden[:, 0] if len(hidden.shape) == 3 else mean(hidden, space)


def keras_optimizer(keras: Any, settings: Settings) -> Any:
    """For Keras 2, Keras 3 and tf-keras."""
    if settings.precision == "bf16":
        raise UnsupportedError("Keras's AdamW rounds its step to 0 in bf16; use mixed-bf16")
    adamw = (
        _with_dense_gradients(keras) if settings.mode == "tensorflow" else keras.optimizers.AdamW
    )
    if settings.regresses:
        optimizer = keras.optimizers.Adam(LEARNING_RATE, BETA_1, BETA_2, EPSILON)
    else:
        optimizer = adamw(LEARNING_RATE, WEIGHT_DECAY, BETA_1, BETA_2, EPSILON)
    if settings.precision != "mixed-fp16":
        return optimizer
    return keras.mixed_precision.LossScaleOptimizer(optimizer, initial_scale=LOSS_SCALE)


def _with_dense_gradients(keras: Any) -> Any:
    """Keras 3 on TensorFlow squares a repeated token's gradients before it adds them up."""
    import tensorflow as tf

    class AdamW(keras.optimizers.AdamW):  # type: ignore[misc]
        def update_step(self, gradient: Any, *arguments: Any) -> None:
            super().update_step(tf.convert_to_tensor(gradient), *arguments)

    return AdamW


def step(
    call: Callable[[], Any], weights: Weights, shapes: dict[str, list[int]], settings: Settings
) -> Step:
    """`call` returns the loss. mlrace tells from the weights' checksums which have moved."""

    def evidence(loss: Any) -> dict[str, Any]:
        sums: dict[str, Any] = {"trained_weights": [], "frozen_weights": []}
        for name, weight in weights():
            # By name, and not by the framework's own flag, which is what is being checked.
            is_trained = settings.task != "lora" or "lora_" in name
            kind = "trained_weights" if is_trained else "frozen_weights"
            sums[kind].append(zlib.crc32(to_tensor(weight).data))
        return {"loss": loss, **sums}

    return Step(call, shapes, evidence=evidence)
