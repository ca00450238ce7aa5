"""One pass of a compiled Keras model. `predict_on_batch` would add milliseconds of its own."""

from __future__ import annotations

from typing import Any, Callable


def forward_on_jax(model: Any) -> Callable[[Any], Any]:
    """The weights are arguments of the compiled function, so that none is folded into it."""
    import jax

    def forward(trainable: Any, others: Any, inputs: Any) -> Any:
        return model.stateless_call(trainable, others, inputs)[0]

    run: Any = jax.jit(forward) if model.jit_compile else forward
    groups = (model.trainable_variables, model.non_trainable_variables)
    weights = [[variable.value for variable in group] for group in groups]
    return lambda inputs: jax.block_until_ready(run(*weights, inputs))


def forward_on_torch(model: Any) -> Callable[[Any], Any]:
    import torch

    run = torch.compile(model) if model.jit_compile else model
    return torch.no_grad()(run.__call__)  # type: ignore[no-any-return]


def forward_on_tensorflow(model: Any) -> Callable[[Any], Any]:
    import tensorflow as tf

    is_compiled = bool(model.jit_compile)
    return tf.function(lambda inputs: model(inputs), jit_compile=is_compiled)  # type: ignore[no-any-return]
