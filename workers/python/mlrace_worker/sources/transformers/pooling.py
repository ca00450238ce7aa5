"""From hidden states to one embedding for each example, in any framework."""

from __future__ import annotations

from typing import Any, Callable, Mapping, NamedTuple

from ...errors import UnsupportedError

_TINY = 1e-9


class Tokens(NamedTuple):
    xp: Any
    embeddings: Any
    kept: Any  # 1 for those that are pooled, and else 0.
    places: Any = None  # From 1.
    total: Any = None  # What a sum is divided by, if not by the tokens' own weights.

    def summed(self, weights: Any) -> Any:
        return self.xp.sum(self.embeddings * weights, 1)

    def mean(self, weights: Any, power: float = 1) -> Any:
        total = self.xp.sum(weights, 1) if self.total is None else self.total
        return self.summed(weights) / (total + _TINY if power == 1 else (total + _TINY) ** power)

    def at_rank(self, rank: Any) -> Any:
        """The embedding of that one of those kept, counted from 1."""
        is_it = self.xp.cumsum(self.kept, 1) == rank
        return self.summed(self.xp.where(is_it, self.kept, self.kept * 0))


Pool = Callable[[Tokens], Any]


def pooled(hidden: Any, mask: Any, xp: Any) -> Any:
    """For a bare backbone: the mean of a text or a feature map, or an image's class token."""
    if len(hidden.shape) == 4:
        return xp.mean(hidden, (2, 3))
    if mask is None:
        return hidden[:, 0]
    weights = weights_of(hidden, mask, xp)
    return xp.sum(hidden * weights, 1) / (xp.sum(weights, 1) + _TINY)


def modes_in(file: str, config: Mapping[str, Any]) -> list[str]:
    """Those that a Pooling module joins."""
    modes = [mode for key, mode in OLDER_KEYS.items() if config.get(key)]
    named = config.get("pooling_mode") or modes or "mean"
    modes = [named] if isinstance(named, str) else named
    if unknown := set(modes) - set(MODES):
        raise UnsupportedError(f"mlrace does not follow pooling_mode={min(unknown)} in {file}")
    return modes


def weights_of(hidden: Any, mask: Any, xp: Any) -> Any:
    """The mask in the hidden states' type, which the frameworks cast in different words."""
    one = xp.ones_like(hidden[:, :, :1])
    return xp.where(mask[:, :, None] > 0, one, one * 0)


MODES: dict[str, Pool] = {
    "cls": lambda tokens: tokens.at_rank(1),
    "max": lambda tokens: tokens.xp.amax(tokens.embeddings + (tokens.kept - 1) * 1e4, 1),
    "mean": lambda tokens: tokens.mean(tokens.kept),
    "mean_sqrt_len_tokens": lambda tokens: tokens.mean(tokens.kept, 0.5),
    "weightedmean": lambda tokens: tokens.mean(tokens.kept * tokens.places),
    "lasttoken": lambda tokens: tokens.at_rank(tokens.xp.sum(tokens.kept, 1)[:, None]),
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
