"""From hidden states to one embedding for each example, in any framework."""

from __future__ import annotations

from typing import Any, Callable, Mapping

from ...errors import UnsupportedError

Pool = Callable[[Any, Any, Any], Any]  # The hidden states, the attention mask or None, and `xp`.


def plain(hidden: Any, mask: Any, xp: Any) -> Any:
    """For a bare backbone: the mean of a text or a feature map, or an image's class token."""
    if len(hidden.shape) == 4:
        return xp.mean(hidden, (2, 3))
    return hidden[:, 0] if mask is None else _mean(hidden, weights_of(hidden, mask, xp), xp)


def modes_in(file: str, config: Mapping[str, Any]) -> list[Pool]:
    """Those that a Pooling module joins. They take the weights of the tokens for the mask."""
    modes = [mode for key, mode in OLDER_KEYS.items() if config.get(key)]
    named = config.get("pooling_mode") or modes or "mean"
    modes = [named] if isinstance(named, str) else named
    if unknown := set(modes) - set(_MODES):
        raise UnsupportedError(f"mlrace does not follow pooling_mode={min(unknown)} in {file}")
    return [_MODES[mode] for mode in modes]


def weights_of(hidden: Any, mask: Any, xp: Any) -> Any:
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
OLDER_KEYS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
