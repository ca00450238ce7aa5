"""Scores a contender's outputs by the user's own function, on the examples and on resamples."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from .. import tensors
from ..errors import InputError, summarize
from ..messages import Message, handles
from ..user_file import run_file

_RESAMPLES, _LEAST_RESAMPLES, _SECONDS = 1000, 100, 5


@dataclass(frozen=True)
class MetricRequest:
    """See `own_metric` in docs/protocol.md."""

    file: str = ""
    outputs: Sequence[str] = ()
    has_names: bool = False
    labels: Sequence[Sequence[str]] = ()
    classes: Sequence[str] = ()
    seed: int = 0


@handles(MetricRequest)
def own_metric(request: MetricRequest) -> Message:
    sides = [tensors.to_arrays(tensors.read(file)) for file in request.outputs]
    count = len(next(iter(sides[0].values())))
    labels = _as_array(request.labels, request.classes) if request.labels else None
    try:
        metric = vars(run_file(Path(request.file), "mlrace_metric"))["metric"]
    except KeyError:
        raise InputError(f"{request.file} defines no metric(outputs, labels); add one") from None
    except Exception as error:
        raise InputError(f"cannot run {request.file}: {summarize(error)}") from error

    def scores(rows: Any) -> list[float]:
        found = []
        for side in sides:
            outputs = {name: array[rows] for name, array in side.items()}
            given = outputs if request.has_names else next(iter(outputs.values()))
            found.append(float(metric(given, None if labels is None else labels[rows])))
        return found

    try:
        values = scores(np.arange(count))
    except Exception as error:
        raise InputError(
            f"the metric in {request.file} failed: {summarize(error)}; mend it"
        ) from error
    if not all(map(math.isfinite, values)):
        raise InputError(f"the metric in {request.file} gives {values}; return a finite number")

    drops: list[float] = []
    generator, began = np.random.default_rng(request.seed), time.monotonic()
    for done in range(_RESAMPLES if len(sides) > 1 else 0):
        if done >= _LEAST_RESAMPLES and time.monotonic() - began > _SECONDS:
            break
        try:
            own, reference = scores(generator.integers(0, count, count))
        except ValueError:  # A resample may lack a class.
            continue
        drops += [reference - own] * math.isfinite(reference - own)
    return {"values": values, "drops": drops}


def _as_array(labels: Sequence[Sequence[str]], classes: Sequence[str]) -> Any:
    """Numbers where they are numbers or a model's classes, and else texts."""
    numbers = {name.strip().casefold(): str(number) for number, name in enumerate(classes)}
    rows = [[numbers.get(one.strip().casefold(), one) for one in label] for label in labels]
    if len(set(map(len, rows))) > 1:
        return np.array([*rows, None], object)[:-1]
    texts = np.array(rows)[:, 0] if len(rows[0]) == 1 else np.array(rows)
    for kind in ("int64", "float64"):
        try:
            return texts.astype(kind)
        except ValueError:
            continue
    return texts
