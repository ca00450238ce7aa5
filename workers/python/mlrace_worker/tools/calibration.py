"""What the quantizers learn from examples."""

from __future__ import annotations

import math
from typing import Any, Callable, Mapping, Sequence

import numpy as np

from .. import tensors

Row = Mapping[str, Any]
_LEVELS = 255
_ROWS_TO_RANK_BY = 4


def rows_in(path: str) -> list[Row]:
    """Each example of a batch as a batch of one, without the padding that no answer depends on."""
    # NumPy has two types named int64, and OpenVINO knows only the one that the name gives.
    arrays = tensors.to_arrays(tensors.read(path))
    batch = {name: array.view(array.dtype.name) for name, array in arrays.items()}
    rows: list[Row] = []
    for index in range(len(next(iter(batch.values())))):
        row = {name: array[index : index + 1] for name, array in batch.items()}
        mask = row.get("attention_mask")
        if mask is not None and mask.ndim == 2:
            shown = mask[0] != 0
            row = {n: a[:, shown] if a.shape == mask.shape else a for n, a in row.items()}
        rows.append(row)
    return rows


def most_sensitive(
    layers: Sequence[str],
    percent: int,
    rows: Sequence[Row],
    observe: Callable[[Row], Sequence[Any]],
) -> list[str]:
    """Those whose inputs lose most when one scale rounds all their values to 8 bits.

    `observe` runs a row, and returns the input of each layer.
    """
    losses = np.zeros(len(layers))
    for row in rows[:_ROWS_TO_RANK_BY]:
        losses += [_rounding_loss(values) for values in observe(row)]
    count = math.ceil(len(layers) * percent / 100)
    return [layers[index] for index in np.argsort(-losses)[:count]]


def _rounding_loss(values: Any) -> float:
    """The step of the rounding, against a typical value. The mean would be the outliers' own."""
    sizes = np.abs(values[values != 0])
    return float(np.ptp(values) / _LEVELS / np.median(sizes)) if sizes.size else 0.0
