"""A training step on several replicas."""

from __future__ import annotations

import functools
from typing import Any, Callable

import tensorflow as tf

from ...frameworks import tf_runtime
from ...step import Call
from ...techniques.tf_steps import TapeStep
from .modes import Compiler, Mode


def mirrored_call(tape: TapeStep, compiler: Compiler, batch: Any, strategy: Any) -> Call:
    """XLA cannot compile across replicas, so it gets each one's passes without the update."""
    passes: Callable[..., Any] = tape.loss_and_gradients
    if compiler.mode is Mode.XLA:
        passes = compiler.compile(passes, jit_compile=True)

    def step(*shares: Any) -> Any:
        losses = strategy.run(lambda *own: tape.apply(*passes(*own)), shares)
        return strategy.reduce("sum", losses, axis=None)

    # Under XLA, the function to read back is the inner one.
    whole = tf.function(step) if compiler.mode is Mode.XLA else compiler.compile(step)
    return functools.partial(whole, *tf_runtime.distribute_batch(strategy, batch))
