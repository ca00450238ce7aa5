"""One training step of a compiled Keras model, as a function from a batch to its loss.

`train_on_batch` would add milliseconds of its own.
"""

from __future__ import annotations

from typing import Any, Callable


class StepOnJax:
    """It holds the weights apart from the model, until `sync` writes them back."""

    def __init__(self, model: Any) -> None:
        import jax

        def step(state: Any, metrics: Any, batch: Any) -> Any:
            logs, state = model.train_step((*state, metrics), batch)
            return logs["loss"], state[:3]

        self._run: Any = jax.jit(step, donate_argnums=0) if model.jit_compile else step
        self._groups = (
            model.trainable_variables,
            model.non_trainable_variables,
            model.optimizer.variables,
        )
        self._state = tuple([variable.value for variable in group] for group in self._groups)
        # Never updated, so the loss is the step's own.
        self._zeros = [variable.value for variable in model.metrics_variables]

    def __call__(self, batch: Any) -> Any:
        loss, self._state = self._run(self._state, self._zeros, batch)
        return loss.block_until_ready()  # All of a program's outputs become ready together.

    def sync(self) -> None:
        for variables, values in zip(self._groups, self._state):
            for variable, value in zip(variables, values):
                variable.assign(value)


def step_on_torch(model: Any) -> Callable[[Any], Any]:
    import torch

    run = torch.compile(model.train_step) if model.jit_compile else model.train_step

    def step(batch: Any) -> Any:
        model.reset_metrics()
        return run(batch)["loss"]

    return step


def step_on_tensorflow(model: Any, strategy: Any = None) -> Callable[[Any], Any]:
    import tensorflow as tf

    def step(batch: Any) -> Any:
        model.reset_metrics()
        if strategy is None:
            model.train_step(batch)
        else:
            strategy.run(model.train_step, (batch,))
        return model.metrics[0].result()

    is_compiled = bool(model.jit_compile) and strategy is None
    return tf.function(step, jit_compile=is_compiled)  # type: ignore[no-any-return]
