"""What the ports of Llama and its kin to TensorFlow, Flax and Keras leave out of a config."""

from __future__ import annotations

from typing import Any, Collection, Mapping

from ...config_names import rotary_scaling
from ...errors import UnsupportedError


def require_rotary_scaling(port: str, config: Mapping[str, Any], known: Collection[str]) -> None:
    """Refuses a scaling that the port would ignore, and so compute another model."""
    kind = rotary_scaling(config)
    if kind and kind not in known:
        raise _ignores(port, config, f"the rotary scaling {kind}")


def require_unset(port: str, config: Mapping[str, Any], *keys: str) -> None:
    for key in keys:
        if config.get(key):
            raise _ignores(port, config, key)


def require_usual_heads(port: str, config: Mapping[str, Any]) -> None:
    """For a port that divides the hidden state among the heads."""
    if config.get("head_dim") not in (None, config["hidden_size"] // config["num_attention_heads"]):
        raise _ignores(port, config, f"a head_dim of {config['head_dim']}")


def _ignores(port: str, config: Mapping[str, Any], setting: str) -> UnsupportedError:
    model = f"the {port} model of {config['model_type']}"
    return UnsupportedError(f"mlrace cannot load {setting} into {model}")
