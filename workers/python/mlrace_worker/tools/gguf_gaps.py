"""What llama.cpp's converter leaves out of a config, or reads from a tokenizer."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Mapping

from ..errors import UnsupportedError

# Whether llama.cpp scales the chosen experts' weights to a sum of 1, whatever the config says.
_NORMALIZES_EXPERTS = {"qwen2_moe": False, "qwen3_moe": True}
# For Gemma 2 and 3: the weight that scales the queries, and the layers of the 27B model.
_GEMMAS = {"gemma2": ("attn_q.weight", 46), "gemma3_text": ("attn_q_norm.weight", 62)}


def require_supported(config: Mapping[str, Any]) -> None:
    normalizes = _NORMALIZES_EXPERTS.get(config["model_type"])
    if normalizes is not None and normalizes != config["norm_topk_prob"]:
        raise UnsupportedError(f"llama.cpp ignores norm_topk_prob={config['norm_topk_prob']}")
    if config["model_type"] == "smollm3":
        rotates = config["no_rope_layers"][: config["num_hidden_layers"]]
        if any(bool(flag) != (layer % 4 != 3) for layer, flag in enumerate(rotates)):
            raise UnsupportedError(f"llama.cpp ignores no_rope_layers={rotates}")


def as_converter_reads(config: Mapping[str, Any]) -> dict[str, Any]:
    """The config, with the keys that the converter understands otherwise than transformers."""
    if config["model_type"] == "gpt2":
        return {**config, "n_ctx": config["n_positions"]}
    if config["model_type"] == "t5":
        return {**config, "decoder_start_token_id": config.get("decoder_start_token_id") or 0}
    if config["model_type"] == "deepseek_v3":
        return {**config, "scoring_func": "sigmoid"}
    if config["model_type"] == "falcon" and not config["new_decoder_architecture"]:
        heads = 1 if config["multi_query"] else config["num_attention_heads"]
        return {**config, "num_kv_heads": heads}
    return dict(config)


def write_tokenizer(folder: Path, config: Mapping[str, Any]) -> None:
    """Gemma 3's converter cuts the embeddings to the tokenizer's size, so that is all of them."""
    if config["model_type"] == "gemma3_text":
        tokenizer = {"model": {"vocab": [0] * config["vocab_size"]}, "added_tokens": []}
        (folder / "tokenizer.json").write_text(json.dumps(tokenizer))


def add_settings(writer: Any, config: Mapping[str, Any]) -> None:
    """Settings that llama.cpp reads, but takes at the published models' values if absent."""
    kinds = config.get("layer_types") or ["sliding_attention"]
    if config.get("sliding_window") and "sliding_attention" in kinds:
        writer.add_uint32("mlrace.sliding_window", config["sliding_window"])  # For the worker.
    if config["model_type"] == "gpt_neox":
        writer.add_rope_freq_base(config["rotary_emb_base"])
    elif config["model_type"] in _GEMMAS and config.get("layer_types"):
        pattern = [kind == "sliding_attention" for kind in config["layer_types"]]
        writer.add_sliding_window_pattern(pattern)


def rescaled(name: str, weight: Any, config: Mapping[str, Any]) -> Any:
    """llama.cpp guesses Gemma's scale of attention from its depth; the queries make up for it.

    It also leaves out the scale before the original T5's head, which goes into the last norm.
    """
    if name == "dec.output_norm.weight" and config.get("tie_word_embeddings", True):
        return weight * config["d_model"] ** -0.5
    query_weight, layers_of_27b = _GEMMAS.get(config["model_type"], (None, None))
    if query_weight is None or not name.endswith(query_weight):
        return weight
    guessed = config["head_dim"]
    if config["num_hidden_layers"] == layers_of_27b:
        guessed = config["hidden_size"] // config["num_attention_heads"]
    return weight * (guessed / config["query_pre_attn_scalar"]) ** 0.5


def splits_as_gpt2(tokenizer: Any) -> bool:
    parts = json.loads(tokenizer.backend_tokenizer.to_str())
    splitter = parts["pre_tokenizer"] or {}
    is_plain = splitter.get("use_regex") and not splitter.get("add_prefix_space")
    return bool(splitter.get("type") == "ByteLevel" and is_plain and not parts["normalizer"])
