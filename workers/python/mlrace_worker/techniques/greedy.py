"""Greedy generation with transformers' Flax and TensorFlow models, in a form that compiles."""

from __future__ import annotations

from typing import Any, Mapping


def greedy_config(start: int, new_tokens: int, **extra: Any) -> Any:
    """It has none of the checkpoint's own penalties and stops. An encoder-decoder needs `start`."""
    from transformers import GenerationConfig

    return GenerationConfig(
        max_new_tokens=new_tokens,
        do_sample=False,
        num_beams=1,
        use_cache=True,
        pad_token_id=0,
        decoder_start_token_id=start,
        **extra,
    )


def generate_in_flax(
    model: Any, params: Any, inputs: Mapping[str, Any], new_tokens: int, end: int | None = None
) -> Any:
    """Returns the new tokens. Those after `end` are 0."""
    from transformers import FlaxGenerationMixin

    start = model.config.decoder_start_token_id or 0
    # Flax insists on a stop token, so it may get one that no model has.
    config = greedy_config(start, new_tokens, eos_token_id=-1 if end is None else end)
    config.min_length = None
    # It takes the main input by position.
    main, *others = sorted(inputs, key=lambda name: name != model.main_input_name)
    rest = {name: inputs[name] for name in others}
    # The base class's, since Whisper's own adds forced tokens.
    generated = FlaxGenerationMixin.generate(model, inputs[main], config, params=params, **rest)
    return generated.sequences[:, -new_tokens:]


def generate_in_tensorflow(
    model: Any, inputs: Mapping[str, Any], new_tokens: int, end: int | None = None
) -> Any:
    """Returns the new tokens. Those after `end` are 0, or left out."""
    import tensorflow as tf
    from transformers import TFGenerationMixin

    start, has_encoder = model.config.decoder_start_token_id or 0, model.config.is_encoder_decoder
    if new_tokens == 1 and not tf.executing_eagerly():  # There, `generate` fails on one token.
        if has_encoder:
            rows = tf.shape(next(iter(inputs.values())))[0]
            inputs = {**inputs, "decoder_input_ids": tf.fill((rows, 1), start)}
        return tf.argmax(model(**inputs, use_cache=False)[0][:, -1:], axis=-1)
    model.generation_config = config = greedy_config(start, new_tokens, eos_token_id=end)
    # The base class's, since Whisper's own adds forced tokens.
    tokens = TFGenerationMixin.generate(model, generation_config=config, **inputs)
    return tokens[:, 1 if has_encoder else inputs["input_ids"].shape[1] :]
