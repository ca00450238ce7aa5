"""Makes transformers' TensorFlow ports compute what the PyTorch models do."""

from __future__ import annotations

from typing import Any, Callable

import tensorflow as tf
from transformers.activations_tf import get_tf_activation


def find(config: Any) -> Callable[[Any, Any], None] | None:
    """What to call with the main layer and the config, once the weights are loaded."""
    if "roberta" in config.model_type or config.model_type == "camembert":
        return follow_padding_token
    if config.model_type == "mistral" and config.sliding_window:
        return add_window
    return {"openai-gpt": follow_activation, "swin": drop_empty_masks}.get(config.model_type)


def follow_activation(main_layer: Any, config: Any) -> None:
    """The port hard-codes the exact GELU, but in this model's config "gelu" means the tanh one."""
    for block in main_layer.h:
        block.mlp.act = get_tf_activation("gelu_new" if config.afn == "gelu" else config.afn)


def follow_padding_token(main_layer: Any, config: Any) -> None:
    """The port hard-codes 1."""
    main_layer.embeddings.padding_idx = config.pad_token_id


def drop_empty_masks(main_layer: Any, _config: Any) -> None:
    """Windows that are not shifted need no mask, and XLA cannot compile the code that makes it."""
    for block in (block for stage in main_layer.encoder.layers for block in stage.blocks):
        if block.shift_size == 0:
            block.get_attn_mask = lambda *_, **__: None


def add_window(main_layer: Any, config: Any) -> None:
    """Mistral's port lets each token see all before it."""
    causal_mask = main_layer._prepare_decoder_attention_mask

    def windowed_mask(padding: Any, shape: Any, embeddings: Any, past: Any) -> Any:
        mask = causal_mask(padding, shape, embeddings, past)
        # A cache of fixed size has its empty places between the old tokens and the new one.
        positions = tf.cumsum(tf.cast(padding, tf.int32), axis=1)
        distances = positions[:, None, -shape[-1] :, None] - positions[:, None, None, :]
        return tf.where(distances < config.sliding_window, mask, mask.dtype.min)

    main_layer._prepare_decoder_attention_mask = windowed_mask


def deberta_v2_names(name: str) -> tuple[str]:
    """Its port still names two layers as the first DeBERTa did."""
    return (name.replace("pos_proj", "pos_key_proj").replace("pos_q_proj", "pos_query_proj"),)


RENAMES = {"deberta-v2": deberta_v2_names}
