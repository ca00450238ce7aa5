"""Loads a PyTorch checkpoint into transformers' TensorFlow model."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
import tf_keras
from transformers.activations_tf import get_tf_activation
from transformers.modeling_tf_pytorch_utils import load_pytorch_state_dict_in_tf2_model

from ... import checkpoint, signatures
from ...frameworks import Framework
from ...models import Family, ModelSpec
from ..base import Source
from . import auto_classes, ports


def load(source: Source, spec: ModelSpec) -> Any:
    """from_pretrained crashes on PyTorch safetensors in transformers 4.55 to 4.57."""
    tf_keras.mixed_precision.set_global_policy(spec.precision.keras_policy)
    config = source.transformers_config()
    config.output_attentions = config.output_hidden_states = False
    if config.model_type == "mistral":
        fields = config.to_dict()
        ports.require_rotary_scaling("TensorFlow", fields, ())
        ports.require_usual_heads("TensorFlow", fields)
        if spec.language_head is not Family.OTHER:
            ports.require_unset("TensorFlow", fields, "tie_word_embeddings")
    model = auto_classes.model_class(Framework.TENSORFLOW, spec, config)(config)
    main_layer = getattr(model, model.base_model_prefix, model)
    # ConvNeXt's port calls its pooler even if it has none.
    reads_pooler = spec.auto_class.endswith("Classification") or config.model_type == "convnext"
    if signatures.takes(type(main_layer).__init__, "add_pooling_layer") and not reads_pooler:
        main_layer.pooler = None
    with tf.variable_creator_scope(_zeroed_variable):
        if config.model_type == "transfo-xl":
            model(model.dummy_inputs)  # Its layers make their weights only when they are called.
        else:
            model.build_in_name_scope()

    rename = _deberta_v2_names if config.model_type == "deberta-v2" else None
    _, report = load_pytorch_state_dict_in_tf2_model(
        model,
        checkpoint.Checkpoint(source.path, model.base_model_prefix),
        tf_inputs={},  # The model is built; this spares a forward pass on dummy inputs.
        allow_missing_keys=True,
        output_loading_info=True,
        tf_to_pt_weight_rename=getattr(model, "tf_to_pt_weight_rename", rename),
        skip_logger_warnings=True,
    )
    # MPNet's port cannot do without its pooler, which a checkpoint with a head does not have.
    missing = (key for key in report["missing_keys"] if reads_pooler or "pooler." not in key)
    checkpoint.require_none_missing(key for key in missing if _is_read(key, config))
    _mend(main_layer, config)
    return model


def _is_read(weight: str, config: Any) -> bool:
    """Newer checkpoints lack what a port computes itself, or builds and never uses."""
    if "position_embeddings" in weight:
        return getattr(config, "position_embedding_type", None) != "rotary"
    if "embed_positions" in weight:
        return bool(config.model_type != "marian")
    return "relative_position_index" not in weight and "inv_freq" not in weight


def _mend(main_layer: Any, config: Any) -> None:
    if config.model_type == "openai-gpt":
        # The port hard-codes the exact GELU, but in this model's config "gelu" means the tanh one.
        for block in main_layer.h:
            block.mlp.act = get_tf_activation("gelu_new" if config.afn == "gelu" else config.afn)
    if "roberta" in config.model_type or config.model_type == "camembert":
        main_layer.embeddings.padding_idx = config.pad_token_id  # The port hard-codes 1.
    if config.model_type == "mistral" and config.sliding_window:
        _add_window(main_layer, config.sliding_window)
    if config.model_type == "swin":
        # Windows that are not shifted need no mask, and XLA cannot compile the code that makes it.
        for block in (block for stage in main_layer.encoder.layers for block in stage.blocks):
            if block.shift_size == 0:
                block.get_attn_mask = lambda *_, **__: None


def _deberta_v2_names(name: str) -> tuple[str]:
    """Its port still names two layers as the first DeBERTa did."""
    return (name.replace("pos_proj", "pos_key_proj").replace("pos_q_proj", "pos_query_proj"),)


def _add_window(main_layer: Any, window: int) -> None:
    """Mistral's port lets each token see all before it."""
    causal_mask = main_layer._prepare_decoder_attention_mask

    def windowed_mask(padding: Any, shape: Any, embeddings: Any, past: Any) -> Any:
        mask = causal_mask(padding, shape, embeddings, past)
        # A cache of fixed size has its empty places between the old tokens and the new one.
        positions = tf.cumsum(tf.cast(padding, tf.int32), axis=1)
        distances = positions[:, None, -shape[-1] :, None] - positions[:, None, None, :]
        return tf.where(distances < window, mask, mask.dtype.min)

    main_layer._prepare_decoder_attention_mask = windowed_mask


def _zeroed_variable(create: Any, **arguments: Any) -> Any:
    """Drawing random weights that the checkpoint then replaces takes seconds."""
    if arguments.get("shape") is not None:
        arguments["initial_value"] = tf.zeros(arguments["shape"], arguments["dtype"])
    return create(**arguments)
