"""The leanest forward pass and training step of DistilBERT in Keras 3, on each of its backends."""

from __future__ import annotations

import os
from types import SimpleNamespace
from typing import Any

from bare_forward import Step, make_inputs
from bare_tasks import CLASSES, RATE


def _load(backend: str, args: SimpleNamespace) -> tuple[Any, Any]:
    """The backbone, and its inputs on the device."""
    os.environ["KERAS_BACKEND"] = backend
    if backend == "jax":
        os.environ.update(JAX_PLATFORMS="cpu", PJRT_NPROC=str(args.threads))
    elif backend == "torch":
        import torch

        torch.set_num_threads(args.threads)
    else:
        os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"
        import tensorflow as tf

        tf.config.threading.set_intra_op_parallelism_threads(args.threads)
        tf.config.threading.set_inter_op_parallelism_threads(1)
    import keras
    import keras_hub

    ids, mask = map(keras.ops.convert_to_tensor, make_inputs(args, "int32"))
    backbone = keras_hub.models.Backbone.from_preset(args.model_dir)
    return backbone, {"token_ids": ids, "padding_mask": mask}


def _load_classifier(backend: str, args: SimpleNamespace) -> tuple[Any, Any, Any]:
    """The model, its inputs and their labels. Its `optimizer` is built."""
    backbone, inputs = _load(backend, args)
    import keras

    model = keras.Model(backbone.input, keras.layers.Dense(CLASSES)(backbone.output[:, 0]))
    model.optimizer = keras.optimizers.AdamW(RATE)
    model.optimizer.build(model.trainable_variables)
    return model, inputs, inputs["token_ids"][:, 0] % CLASSES


def _loss(labels: Any, logits: Any) -> Any:
    import keras

    return keras.ops.mean(keras.ops.sparse_categorical_crossentropy(labels, logits, True))


def _values(variables: list[Any]) -> list[Any]:
    return [variable.value for variable in variables]


def jax_forward(args: SimpleNamespace) -> Step:
    model, inputs = _load("jax", args)
    import jax

    weights = _values(model.trainable_variables), _values(model.non_trainable_variables)
    run = jax.jit(lambda weights, inputs: model.stateless_call(*weights, inputs)[0])
    return lambda: run(weights, inputs).block_until_ready()


def tensorflow_forward(args: SimpleNamespace) -> Step:
    model, inputs = _load("tensorflow", args)
    import tensorflow as tf

    run = tf.function(lambda inputs: model(inputs), jit_compile=True).get_concrete_function(inputs)
    return lambda: run(inputs)


def torch_forward(args: SimpleNamespace) -> Step:
    model, inputs = _load("torch", args)
    import torch

    torch.set_grad_enabled(False)
    return lambda: model(inputs)


def jax_train(args: SimpleNamespace) -> Step:
    model, inputs, labels = _load_classifier("jax", args)
    import jax

    others = _values(model.non_trainable_variables)
    state = _values(model.trainable_variables), _values(model.optimizer.variables)

    def loss(weights: Any, inputs: Any, labels: Any) -> Any:
        return _loss(labels, model.stateless_call(weights, others, inputs)[0])

    def update(state: Any, *batch: Any) -> Any:
        weights, moments = state
        return model.optimizer.stateless_apply(moments, jax.grad(loss)(weights, *batch), weights)

    run = jax.jit(update, donate_argnums=0)

    def step() -> None:
        nonlocal state
        state = jax.block_until_ready(run(state, inputs, labels))

    return step


def tensorflow_train(args: SimpleNamespace) -> Step:
    model, inputs, labels = _load_classifier("tensorflow", args)
    import tensorflow as tf

    def step(inputs: Any, labels: Any) -> Any:
        with tf.GradientTape() as tape:
            loss = _loss(labels, model(inputs))
        gradients = tape.gradient(loss, model.trainable_variables)
        model.optimizer.apply([tf.convert_to_tensor(one) for one in gradients])
        return loss

    run = tf.function(step, jit_compile=True).get_concrete_function(inputs, labels)
    return lambda: run(inputs, labels)


def torch_train(args: SimpleNamespace) -> Step:
    model, inputs, labels = _load_classifier("torch", args)
    import torch

    weights = _values(model.trainable_variables)

    def step() -> None:
        gradients = torch.autograd.grad(_loss(labels, model(inputs)), weights)
        with torch.no_grad():
            model.optimizer.apply(gradients)

    return step


FORWARD = {"keras-jax": jax_forward, "keras-tf": tensorflow_forward, "keras-torch": torch_forward}
TRAIN = {"keras-jax": jax_train, "keras-tf": tensorflow_train, "keras-torch": torch_train}
