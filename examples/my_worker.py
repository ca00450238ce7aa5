"""The same step as my_worker.cpp, for it to race."""

from __future__ import annotations

from typing import Any, Callable


def prepare(case: Any) -> Callable[[], list[float]]:
    rows = [[float(row + column) for column in range(case.seq)] for row in range(case.batch)]
    return lambda: [sum(row) for row in rows]
