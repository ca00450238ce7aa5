"""Settings that transformers 5 has renamed, and that older readers would drop in silence."""

from __future__ import annotations

from typing import Any, Mapping

_ROTARY_NAMES = {"rope_theta": "rope_theta", "partial_rotary_factor": "partial_rotary_factor"}
_GPT_NEOX_NAMES = {"rope_theta": "rotary_emb_base", "partial_rotary_factor": "rotary_pct"}


def with_older_names(config: Mapping[str, Any]) -> dict[str, Any]:
    """The config, and those nested in it, with each setting also as transformers 4 spells it."""
    older = {
        key: with_older_names(value)
        if key.endswith("_config") and isinstance(value, dict)
        else value
        for key, value in config.items()
    }
    if config.get("rope_parameters"):
        older.update(_rotary_settings(config))
    # In T5, one setting stood both for tying the head and for scaling what it reads.
    if config.get("scale_decoder_outputs") is False:
        older["tie_word_embeddings"] = False
    return older


def rotary_scaling(config: Mapping[str, Any]) -> str | None:
    """The kind of scaling in a config with the older names, such as `llama3` or `yarn`."""
    scaling = config.get("rope_scaling") or {}
    kind: str = scaling.get("rope_type") or scaling.get("type") or "default"
    return None if kind == "default" else kind


def _rotary_settings(config: Mapping[str, Any]) -> dict[str, Any]:
    """Takes `rope_parameters` apart. Gemma 3 has a set of them for each kind of layer."""
    by_layer = config["rope_parameters"]
    scaling = dict(by_layer.get("full_attention") or by_layer)
    names = _GPT_NEOX_NAMES if config.get("model_type") == "gpt_neox" else _ROTARY_NAMES
    settings = {old: scaling.pop(new) for new, old in names.items() if new in scaling}
    if local_base := (by_layer.get("sliding_attention") or {}).get("rope_theta"):
        settings["rope_local_base_freq"] = local_base
    if rotary_scaling({"rope_scaling": scaling}):
        settings["rope_scaling"] = scaling
    return settings
