"""A model with its head, as a function from its inputs to one tensor, in each framework."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from ...errors import UnsupportedError
from ...models.head import AnswerKind
from .head_kinds import HeadKind

if TYPE_CHECKING:
    from ...models.tf_model import TensorFlowModel

_MOST_NEW_TOKENS = 256  # As in transformers' pipelines.


def in_torch(model: Any, kind: HeadKind) -> Any:
    import torch

    from ...models.torch_model import WrappedModule, cache_off

    switches = cache_off(model)

    def call(module: Any, **inputs: Any) -> Any:
        if kind.answer is AnswerKind.TEXT:
            return module.generate(**inputs, do_sample=False)
        return kind.finish(module(**_as_taken(inputs, kind), **switches), inputs, torch)

    if kind.answer is AnswerKind.TEXT:
        _limit_length(model.generation_config)
    config = model.config
    return WrappedModule(model, call, config.model_type, config._attn_implementation)


def in_tensorflow(network: Any, kind: HeadKind) -> TensorFlowModel:
    import tensorflow as tf

    from ...models.tf_model import TensorFlowModel

    _require_no_own_inputs(kind)

    class WholeModel(TensorFlowModel):
        def call(self, inputs: dict[str, Any]) -> Any:
            outputs = self.all_outputs(_as_taken(inputs, kind))
            return kind.finish(outputs, inputs, tf.experimental.numpy)

    return WholeModel(network)


def in_flax(model: Any, kind: HeadKind) -> Any:
    import jax

    _require_no_own_inputs(kind)

    @functools.wraps(model.__call__)  # The adapter reads the inputs from its signature.
    def call(params: Any, train: bool, **inputs: Any) -> tuple[Any]:
        outputs = model(**_as_taken(inputs, kind), params=params, train=train)
        return (kind.finish(outputs, inputs, jax.numpy),)

    vars(call).update(dtype=model.dtype)
    return call


def _require_no_own_inputs(kind: HeadKind) -> None:
    """A port is given only the inputs that its own signature names."""
    if kind.own_inputs:
        raise UnsupportedError("only PyTorch and its exports can pool without the prompt")


def _as_taken(inputs: dict[str, Any], kind: HeadKind) -> dict[str, Any]:
    """Every image of a zero-shot batch has the same prompts, and the model takes them once."""
    if kind.is_zero_shot:
        return {name: one if name == "pixel_values" else one[0] for name, one in inputs.items()}
    taken = {name: one for name, one in inputs.items() if name not in kind.own_inputs}
    return {**taken, "output_hidden_states": True} if kind.reads_all_layers else taken


def _limit_length(config: Any) -> None:
    """The library's own default of 20 tokens would cut most answers short."""
    if config.max_new_tokens is None:
        stated = config.max_length - 1 if config.max_length not in (None, 20) else _MOST_NEW_TOKENS
        config.max_new_tokens = min(stated, _MOST_NEW_TOKENS)
