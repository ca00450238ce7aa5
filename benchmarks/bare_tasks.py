"""The leanest training step of DistilBERT, and greedy generation of GPT-2, in each framework."""

from __future__ import annotations

import os
from types import SimpleNamespace
from typing import Any

from bare_forward import Step, load_tensorflow, load_torch, make_inputs

CLASSES = 8
RATE = 1e-5


def torch_train(args: SimpleNamespace) -> Step:
    import torch

    model = load_torch("DistilBertModel", args)
    head = torch.nn.Linear(model.config.dim, CLASSES)
    optimizer = torch.optim.AdamW([*model.parameters(), *head.parameters()], RATE, fused=True)
    ids, mask = map(torch.from_numpy, make_inputs(args, "int64"))
    labels = ids[:, 0] % CLASSES

    def step() -> None:
        logits = head(model(input_ids=ids, attention_mask=mask)[0][:, 0])
        torch.nn.functional.cross_entropy(logits, labels).backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def torch_generate(args: SimpleNamespace) -> Step:
    """A decoding loop of its own, without the bookkeeping of transformers' generate."""
    import torch
    from transformers import DynamicCache

    model = load_torch("GPT2LMHeadModel", args)
    prompt = torch.from_numpy(make_inputs(args, "int64")[0])

    def step() -> Any:
        cache, tokens = DynamicCache(), [prompt]
        with torch.inference_mode():
            for _ in range(args.new_tokens):
                logits = model(tokens[-1], cache, use_cache=True, logits_to_keep=1)[0]
                tokens.append(logits.argmax(-1))
            return torch.cat(tokens, 1)

    return step


def tensorflow_train(args: SimpleNamespace) -> Step:
    model = load_tensorflow("TFDistilBertModel", args)
    import tensorflow as tf
    import tf_keras

    head = tf_keras.layers.Dense(CLASSES)
    head.build((None, model.config.dim))
    weights = model.trainable_variables + head.trainable_variables
    optimizer = tf_keras.optimizers.AdamW(RATE)
    ids, mask = map(tf.constant, make_inputs(args, "int32"))

    def step(ids: Any, mask: Any) -> Any:
        with tf.GradientTape() as tape:
            logits = head(model(input_ids=ids, attention_mask=mask, training=False)[0][:, 0])
            loss = tf.nn.sparse_softmax_cross_entropy_with_logits(ids[:, 0] % CLASSES, logits)
        gradients = map(tf.convert_to_tensor, tape.gradient(loss, weights))  # Faster than sparse.
        optimizer.apply_gradients(zip(gradients, weights, strict=True))
        return loss

    run = tf.function(step).get_concrete_function(ids, mask)
    return lambda: run(ids, mask)


def tensorflow_generate(args: SimpleNamespace) -> Step:
    model = load_tensorflow("TFGPT2LMHeadModel", args)
    import tensorflow as tf

    model.generation_config.update(max_new_tokens=args.new_tokens, pad_token_id=0)
    ids, mask = map(tf.constant, make_inputs(args, "int32"))
    graph = tf.function(lambda ids, mask: model.generate(ids, attention_mask=mask))
    run = graph.get_concrete_function(ids, mask)
    return lambda: run(ids, mask)


def _load_flax(name: str, args: SimpleNamespace) -> Any:
    os.environ.update(JAX_PLATFORMS="cpu", PJRT_NPROC=str(args.threads))
    import transformers

    return getattr(transformers, name).from_pretrained(args.model_dir)


def jax_train(args: SimpleNamespace) -> Step:
    model = _load_flax("FlaxDistilBertModel", args)
    import jax
    import optax

    ids, mask = jax.device_put(make_inputs(args, "int32"))
    head = 0.02 * jax.random.normal(jax.random.key(0), (model.config.dim, CLASSES))
    optimizer = optax.adamw(RATE)
    weights = jax.device_put((model.params, head))
    state = (weights, optimizer.init(weights))

    def loss(weights: Any, ids: Any, mask: Any) -> Any:
        logits = model(ids, mask, params=weights[0])[0][:, 0] @ weights[1]
        return optax.softmax_cross_entropy_with_integer_labels(logits, ids[:, 0] % CLASSES).mean()

    def update(state: Any, ids: Any, mask: Any) -> Any:
        changes, moments = optimizer.update(jax.grad(loss)(state[0], ids, mask), state[1], state[0])
        return optax.apply_updates(state[0], changes), moments

    run = jax.jit(update, donate_argnums=0)

    def step() -> None:
        nonlocal state
        state = jax.block_until_ready(run(state, ids, mask))

    return step


def jax_generate(args: SimpleNamespace) -> Step:
    model = _load_flax("FlaxGPT2LMHeadModel", args)
    import jax

    params, ids, mask = jax.device_put((model.params, *make_inputs(args, "int32")))
    # No token ends it early.
    options = {"max_new_tokens": args.new_tokens, "pad_token_id": 0, "eos_token_id": 10**6}

    def generate(params: Any, ids: Any, mask: Any) -> Any:
        return model.generate(ids, attention_mask=mask, params=params, min_length=None, **options)

    run = jax.jit(generate)
    return lambda: run(params, ids, mask).sequences.block_until_ready()


STEPS = {
    "train": {"torch": torch_train, "tf": tensorflow_train, "jax": jax_train},
    "generate": {"torch": torch_generate, "tf": tensorflow_generate, "jax": jax_generate},
}
