"""What mlrace must know about a model to make inputs for it, from its config alone."""

from __future__ import annotations

import json
from typing import Any

import torch

from .. import library, torch_model, torch_sam
from ..errors import UnsupportedError
from ..torch_part import count_parameters

_WITHOUT_TOKENS = {
    "inputs": [],
    "vocab_size": 1,
    "special_tokens": [],
    "max_tokens": None,
    "width": None,
    "takes_lora": False,
}


def describe(request: dict[str, Any]) -> dict[str, Any]:
    if library.is_pipeline(request["model_dir"]):
        from .. import torch_diffusion

        return {
            **_WITHOUT_TOKENS,
            **torch_diffusion.describe(library.read_config(request["model_dir"])),
        }

    trust_remote_code = bool(request.get("trust_remote_code"))
    config = library.load_config(request["model_dir"], trust_remote_code)
    with torch.device("meta"):
        model = torch_model.without_pooler(torch_model.from_config(config, trust_remote_code))
    if hasattr(model, "get_text_features"):  # CLIP and its kin.
        raise UnsupportedError(f"{config.model_type} has two encoders, and no single hidden state")

    fields = json.loads(config.to_json_string(use_diff=False), parse_constant=lambda _: None)
    facts = {
        "parameters": count_parameters(model),
        "config": {key: fields[key] for key in fields if key not in ("id2label", "label2id")},
    }
    if config.model_type == "sam":
        fields = {**fields, "image_size": config.vision_config.image_size}
        return {**_WITHOUT_TOKENS, **facts, **torch_sam.describe(model), "config": fields}

    inputs = library.accepted(model.forward, request["inputs"])
    text_config = config.get_text_config() if hasattr(config, "text_config") else config
    vocab_size = getattr(text_config, "vocab_size", None)
    if not vocab_size:
        inputs = [name for name in inputs if not name.endswith("_ids")]
    # GPT-2 accepts token types, but has no table for them and would add word embeddings instead.
    has_segments = getattr(text_config, "type_vocab_size", 0) or config.model_type == "xlnet"
    if "token_type_ids" in inputs and not has_segments:
        inputs.remove("token_type_ids")

    widths = getattr(config, "hidden_sizes", None) or [getattr(text_config, "hidden_size", None)]
    return {
        **facts,
        "family": torch_model.family_of(config),
        "inputs": inputs,
        "vocab_size": vocab_size or 1,
        "special_tokens": _special_tokens(text_config) if vocab_size else [],
        "max_tokens": _max_tokens(model, text_config) if vocab_size else None,
        "width": widths[-1],
        "takes_lora": bool(torch_model.lora_targets(model)),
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
    positions = getattr(config, "max_target_positions", positions)  # Whisper's.
    if not isinstance(positions, int) or positions <= 0:  # XLNet says -1, and T5 nothing.
        return None
    # RoBERTa and its kin count positions from just after the padding index.
    table = getattr(getattr(model, "embeddings", None), "position_embeddings", None)
    padding_index: int | None = getattr(table, "padding_idx", None)
    return positions if padding_index is None else positions - padding_index - 1
