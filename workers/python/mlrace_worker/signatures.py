"""Asks which arguments a function takes, since models of one library differ in that."""

from __future__ import annotations

import inspect
from typing import Any, Callable, Iterable


def takes(function: Callable[..., Any], parameter: str) -> bool:
    return parameter in inspect.signature(function).parameters


def accepted(function: Callable[..., Any], names: Iterable[str]) -> list[str]:
    """Those of `names` that are parameters of `function`, in the order given."""
    return [name for name in names if takes(function, name)]
