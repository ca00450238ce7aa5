"""Says what an environment has, without the cost of importing it."""

from __future__ import annotations

import importlib.util
from typing import Any


def probe(request: dict[str, Any]) -> dict[str, Any]:
    return {"modules": {name: locate(name) for name in request["modules"]}}


def locate(name: str) -> str | None:
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return None
    if spec is None:
        return None
    # A package that is already imported may have put Path objects in its spec.
    return str(next(iter(spec.submodule_search_locations or ()), spec.origin))
