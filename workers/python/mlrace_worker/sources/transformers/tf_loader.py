"""Loads a PyTorch checkpoint into transformers' TensorFlow model."""

from __future__ import annotations

from typing import Any, Callable, Mapping

import tensorflow as tf
import tf_keras
from transformers.modeling_tf_pytorch_utils import load_pytorch_state_dict_in_tf2_model

from ... import checkpoint
from ...frameworks import Framework
from ...models import Family, ModelSpec
from ...signatures import takes
from ..base import Source
from . import auto_classes, ports, tf_mends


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
    reads_pooler = _reads_pooler(spec, config)
    weights = checkpoint.Checkpoint(source.path, model.base_model_prefix)
    missing = fill(model, weights, reads_pooler, tf_mends.RENAMES.get(config.model_type))
    # MPNet's port cannot do without its pooler, which a checkpoint with a head does not have.
    missing = [key for key in missing if reads_pooler or "pooler." not in key]
    checkpoint.require_none_missing(key for key in missing if _is_read(key, config))
    if mend := tf_mends.find(config):
        mend(getattr(model, model.base_model_prefix, model), config)
    return model


def written(model_class: Any, config: Any, spec: ModelSpec) -> tuple[str, list[Any]]:
    """`load` for a recipe that has `config` and `weights`, and the functions that it calls."""
    rename, mend = tf_mends.RENAMES.get(config.model_type), tf_mends.find(config)
    renaming = f", rename={rename.__name__}" if rename else ""
    lines = [
        f"tf_keras.mixed_precision.set_global_policy({spec.precision.keras_policy!r})",
        f"model = transformers.{model_class.__name__}(config)",
        "weights = by_backbone_names(weights, model.base_model_prefix)",
        f"fill(model, weights, reads_pooler={_reads_pooler(spec, config)}{renaming})",
    ]
    if mend:
        lines.append(f"{mend.__name__}(getattr(model, model.base_model_prefix, model), config)")
    return "\n".join(lines), [checkpoint.by_backbone_names, fill, *filter(None, (rename, mend))]


def fill(
    model: Any,
    weights: Mapping[str, Any],
    reads_pooler: bool,
    rename: Callable[[str], tuple[str]] | None = None,
) -> list[str]:
    """Builds a TensorFlow model with PyTorch's weights, and names those that it has not found."""
    main_layer = getattr(model, model.base_model_prefix, model)
    if takes(type(main_layer).__init__, "add_pooling_layer") and not reads_pooler:
        main_layer.pooler = None
    with tf.variable_creator_scope(_zeroed_variable):
        if model.config.model_type == "transfo-xl":
            model(model.dummy_inputs)  # Its layers make their weights only when they are called.
        else:
            model.build_in_name_scope()
    _, report = load_pytorch_state_dict_in_tf2_model(
        model,
        weights,
        tf_inputs={},  # The model is built; this spares a forward pass on dummy inputs.
        allow_missing_keys=True,
        output_loading_info=True,
        tf_to_pt_weight_rename=getattr(model, "tf_to_pt_weight_rename", rename),
        skip_logger_warnings=True,
    )
    return list(report["missing_keys"])


def _reads_pooler(spec: ModelSpec, config: Any) -> bool:
    """ConvNeXt's port calls its pooler even if it has none."""
    return spec.auto_class.endswith("Classification") or config.model_type == "convnext"


def _is_read(weight: str, config: Any) -> bool:
    """Newer checkpoints lack what a port computes itself, or builds and never uses."""
    if "position_embeddings" in weight:
        return getattr(config, "position_embedding_type", None) != "rotary"
    if "embed_positions" in weight:
        return bool(config.model_type != "marian")
    return "relative_position_index" not in weight and "inv_freq" not in weight


def _zeroed_variable(create: Any, **arguments: Any) -> Any:
    """Drawing random weights that the checkpoint then replaces takes seconds."""
    if arguments.get("shape") is not None:
        arguments["initial_value"] = tf.zeros(arguments["shape"], arguments["dtype"])
    return create(**arguments)
