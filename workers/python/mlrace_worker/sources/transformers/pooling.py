"""From hidden states to one embedding for each example, in any framework."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Callable

from ...errors import InputError, UnsupportedError

Pool = Callable[[Any, Any, Any], Any]  # The hidden states, the attention mask or None, and `xp`.

_TINY = 1e-12


def plain(hidden: Any, mask: Any, xp: Any) -> Any:
    """For a bare backbone: the mean of a text or a feature map, or an image's class token."""
    if len(hidden.shape) == 4:
        return xp.mean(hidden, (2, 3))
    return hidden[:, 0] if mask is None else _mean(hidden, _weights(hidden, mask, xp), xp)


def of_sentence_transformer(folder: Path) -> Pool | None:
    """What the modules in its modules.json do after the backbone; None for any other model."""
    listed = settings_in(folder, "modules.json") or []
    modules = {module["type"].rpartition(".")[2]: module["path"] for module in listed}
    if "Pooling" not in modules:
        return None
    if others := sorted(set(modules) - {"Transformer", "Pooling", "Normalize"}):
        raise UnsupportedError(f"mlrace cannot run sentence-transformers' {others[0]} module")
    config = settings_in(folder, f"{modules['Pooling']}/config.json")
    modes = [mode for key, mode in _OLDER_KEYS.items() if config.get(f"pooling_mode_{key}")]
    named = config.get("pooling_mode") or modes
    modes = [named] if isinstance(named, str) else named
    if not modes or not set(modes) <= set(_MODES):
        raise UnsupportedError(f"mlrace cannot pool as {modules['Pooling']}/config.json asks")

    def pool(hidden: Any, mask: Any, xp: Any) -> Any:
        weights = _weights(hidden, mask, xp)
        pooled = xp.concatenate([_MODES[mode](hidden, weights, xp) for mode in modes], -1)
        if "Normalize" not in modules:
            return pooled
        return pooled / (xp.sum(pooled * pooled, -1)[:, None] ** 0.5 + _TINY)

    return pool


def settings_in(folder: Path, name: str) -> Any:
    """The JSON of one of a model's optional files."""
    path = folder / name
    try:
        return json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError as error:
        raise InputError(
            f"{name} is not valid JSON ({error}); mend it, or fetch it again"
        ) from None


def _weights(hidden: Any, mask: Any, xp: Any) -> Any:
    """The mask in the hidden states' type, which the frameworks cast in different words."""
    one = xp.ones_like(hidden[:, :, :1])
    return xp.where(mask[:, :, None] > 0, one, one * 0)


def _mean(hidden: Any, weights: Any, xp: Any) -> Any:
    return xp.sum(hidden * weights, 1) / xp.sum(weights, 1)


def _last(hidden: Any, weights: Any, xp: Any) -> Any:
    is_last = xp.cumsum(weights, 1) >= xp.sum(weights, 1)[:, None]
    return xp.sum(hidden * xp.where(is_last, weights, weights * 0), 1)


_MODES: dict[str, Pool] = {
    "cls": lambda hidden, weights, xp: hidden[:, 0],
    "max": lambda hidden, weights, xp: xp.amax(hidden + (weights - 1) * 1e4, 1),
    "mean": _mean,
    "mean_sqrt_len_tokens": lambda hidden, weights, xp: (
        xp.sum(hidden * weights, 1) / xp.sum(weights, 1) ** 0.5
    ),
    "weightedmean": lambda hidden, weights, xp: _mean(hidden, weights * xp.cumsum(weights, 1), xp),
    "lasttoken": _last,
}
# In the order in which the library joins them.
_OLDER_KEYS = {
    "cls_token": "cls",
    "max_tokens": "max",
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean_tokens": "weightedmean",
    "lasttoken": "lasttoken",
}
