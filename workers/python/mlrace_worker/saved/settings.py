"""Reads a model's saved settings, and refuses those that mlrace would not follow."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Collection, Mapping

from ..errors import InputError, UnsupportedError


def settings_in(folder: Path, name: str) -> Any:
    """The JSON of one of a model's optional files."""
    path = folder / name
    try:
        return json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError as error:
        raise InputError(
            f"{name} is not valid JSON ({error}); mend it, or fetch it again"
        ) from None


def require_known(
    file: str, saved: Mapping[str, Any], known: Collection[str], plain: Mapping[str, Any] = {}
) -> None:
    """`known` keys are followed, or change no answer. Any other must be off, or else `plain`."""
    for key, value in saved.items():
        is_off = value in (None, plain[key]) if key in plain else not value
        if key not in known and not key.startswith("_") and not is_off:
            raise UnsupportedError(f"mlrace does not follow {key}={value!r:.60} in {file}")
