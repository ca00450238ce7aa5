"""Describes a transformers model from its config and its signature."""

from __future__ import annotations

import json
from typing import Any, Sequence

import transformers

from ... import signatures
from ...frameworks import Framework
from ...models import Family, torch_lora
from ...models.torch_model import count_parameters
from ..description import DecoderSize, Description
from .auto_classes import auto_class, with_language_head


def describe(config: Any, model: Any, offered_inputs: Sequence[str]) -> Description:
    """`model` is the PyTorch backbone of that config, which needs no weights."""
    text_config = config.get_text_config() if hasattr(config, "text_config") else config
    vocab_size = getattr(text_config, "vocab_size", None)
    inputs = signatures.accepted(model.forward, offered_inputs)
    if hasattr(model, "get_text_features"):  # CLIP and its kin have no single hidden state.
        inputs = []
    if not vocab_size:
        inputs = [name for name in inputs if not name.endswith("_ids")]
    # GPT-2 accepts token types, but has no table for them and would add word embeddings instead.
    has_segments = getattr(text_config, "type_vocab_size", 0) or config.model_type == "xlnet"
    if "token_type_ids" in inputs and not has_segments:
        inputs.remove("token_type_ids")

    fields = config_fields(config)
    widths = getattr(config, "hidden_sizes", None) or [
        getattr(text_config, "hidden_size", getattr(config, "num_features", None))
    ]
    return Description(
        parameters=count_parameters(model),
        # The labels' names can run to megabytes, and nothing reads them.
        config={
            key: fields[key] for key in fields if key not in ("id2label", "label2id", "label_names")
        },
        family=family_of(config),
        inputs=inputs,
        vocab_size=vocab_size or 1,
        special_tokens=_special_tokens(text_config) if vocab_size else [],
        max_tokens=_max_tokens(model, text_config) if vocab_size else None,
        width=widths[-1],
        takes_lora=bool(torch_lora.target_modules(model)),
        decoder=_decoder_size(model, text_config) if family_of(config) is Family.DECODER else None,
    )


def _decoder_size(model: Any, config: Any) -> DecoderSize:
    is_tied = getattr(config, "tie_word_embeddings", False)
    head = 0 if is_tied else getattr(config, "vocab_size", 0) * getattr(config, "hidden_size", 0)
    return DecoderSize(
        parameters=count_parameters(getattr(model, "language_model", model)) + head,
        cache_values=_cache_values(config),
        has_experts=any("expert" in name for name, _ in model.named_parameters()),
    )


def _cache_values(config: Any) -> int:
    count = getattr(config, "num_hidden_layers", 0)
    # A config whose layers differ, as Gemma 4's do, refuses to give their sizes itself.
    layers = (
        config.per_layer_config if getattr(config, "is_heterogeneous", False) else [config] * count
    )
    kinds = getattr(config, "layer_types", None) or ["full_attention"] * count
    with_own_cache = kinds[: len(kinds) - (getattr(config, "num_kv_shared_layers", 0) or 0)]
    return sum(
        _cache_values_of_layer(layer)
        for layer, kind in zip(layers, with_own_cache)
        if kind in ("full_attention", "sliding_attention")
    )


def _cache_values_of_layer(config: Any) -> int:
    heads = getattr(config, "num_attention_heads", None)
    if not isinstance(heads, int) or hasattr(config, "kv_lora_rank"):  # The second compresses it.
        return 0
    cached_heads: int | None
    if getattr(config, "multi_query", False) and not getattr(
        config, "new_decoder_architecture", False
    ):
        cached_heads = 1
    else:
        cached_heads = getattr(config, "num_key_value_heads", getattr(config, "num_kv_heads", None))
    width = getattr(config, "head_dim", None) or config.hidden_size // heads
    return int(2 * (cached_heads or heads) * width)


def config_fields(config: Any) -> dict[str, Any]:
    """The config with its defaults, as strict JSON: Infinity and NaN become null."""
    text = config.to_json_string(use_diff=False)
    fields: dict[str, Any] = json.loads(text, parse_constant=lambda _: None)
    return fields


def family_of(config: Any) -> Family:
    """The kind of language head that the model is trained with, going by transformers' tables."""

    def has_head(family: Family) -> bool:
        candidate = auto_class(Framework.TORCH, with_language_head(family))
        own_classes = getattr(config, "auto_map", {})
        return type(config) in candidate._model_mapping or candidate.__name__ in own_classes

    if getattr(config, "is_encoder_decoder", False):
        return next(filter(has_head, (Family.SPEECH, Family.SEQ2SEQ)), Family.OTHER)
    # BERT and XLNet have causal classes too, but their checkpoints look both ways.
    if type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING or config.model_type == "xlnet":
        return Family.OTHER
    # Transformer-XL's head is an adaptive softmax, which the other libraries do not have.
    if config.model_type == "transfo-xl":
        return Family.OTHER
    return Family.DECODER if has_head(Family.DECODER) else Family.OTHER


def _special_tokens(config: Any) -> list[int]:
    tokens: set[int] = set()
    for key, value in config.to_dict().items():
        if key.endswith("_token_id") or key in ("pad_index", "bos_index", "eos_index"):
            values = value if isinstance(value, list) else [value]
            tokens.update(token for token in values if isinstance(token, int))
    return sorted(token for token in tokens if 0 <= token < config.vocab_size)


def _max_tokens(model: Any, config: Any) -> int | None:
    """How many positions the model has embeddings for; None if there is no limit."""
    positions = getattr(config, "max_position_embeddings", None)
    positions = getattr(config, "max_target_positions", positions)  # Whisper's.
    if not isinstance(positions, int) or positions <= 0:  # XLNet says -1, and T5 nothing.
        return None
    # RoBERTa and its kin count positions from just after the padding index.
    table = getattr(getattr(model, "embeddings", None), "position_embeddings", None)
    padding_index: int | None = getattr(table, "padding_idx", None)
    return positions if padding_index is None else positions - padding_index - 1
