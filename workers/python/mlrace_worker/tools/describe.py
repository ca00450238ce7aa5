"""What mlrace must know about a model to make inputs for it, from its config alone."""

from __future__ import annotations

from typing import Any

import torch

from .. import library, torch_model
from ..errors import UnsupportedError

_INPUTS = ("input_ids", "attention_mask", "token_type_ids", "decoder_input_ids")


def describe(request: dict[str, Any]) -> dict[str, Any]:
    trust_remote_code = bool(request.get("trust_remote_code"))
    config = library.load_config(request["model_dir"], trust_remote_code)
    with torch.device("meta"):
        model = torch_model.without_pooler(torch_model.from_config(config, trust_remote_code))

    inputs = library.accepted(model.forward, _INPUTS)
    text_config = config.get_text_config() if hasattr(config, "text_config") else config
    # CLIP and its kin take text, but have no single hidden state and need the image too.
    is_dual_encoder = hasattr(model, "get_text_features")
    if "input_ids" not in inputs or is_dual_encoder or not hasattr(text_config, "vocab_size"):
        raise UnsupportedError(f"{config.model_type} is not a text model; only those are supported")
    # GPT-2 accepts token types, but has no table for them and would add word embeddings instead.
    if "token_type_ids" in inputs and not getattr(text_config, "type_vocab_size", 0):
        inputs.remove("token_type_ids")

    return {
        "model_type": config.model_type,
        "inputs": inputs,
        "vocab_size": text_config.vocab_size,
        "special_tokens": _special_tokens(text_config),
        "max_tokens": _max_tokens(model, text_config),
    }


def _special_tokens(config: Any) -> list[int]:
    tokens: set[int] = set()
    for key, value in config.to_dict().items():
        if key.endswith("_token_id") or key in ("pad_index", "bos_index", "eos_index"):
            values = value if isinstance(value, list) else [value]
            tokens.update(token for token in values if isinstance(token, int))
    return sorted(token for token in tokens if 0 <= token < config.vocab_size)


def _max_tokens(model: Any, config: Any) -> int | None:
    positions = getattr(config, "max_position_embeddings", None)
    if not isinstance(positions, int) or positions <= 0:  # XLNet says -1, and T5 nothing.
        return None
    # RoBERTa and its kin count positions from just after the padding index.
    table = getattr(getattr(model, "embeddings", None), "position_embeddings", None)
    padding_index: int | None = getattr(table, "padding_idx", None)
    return positions if padding_index is None else positions - padding_index - 1
