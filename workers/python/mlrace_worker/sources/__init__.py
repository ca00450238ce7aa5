"""The model sources. base.py says what one is."""

from __future__ import annotations

import importlib
import json
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..frameworks import Framework
from ..imports import Layer
from .base import Source

# The table of sources. Each is the class `SOURCE` in the module or folder of its name. The first
# that recognises a model gets it, and transformers takes all that are left, so it stays last.
NAMES = (
    "graph_file",
    "onnx_model",
    "own_model",
    "diffusers",
    "sam",
    "transformers",
)


def find(model_dir: str, trust_remote_code: bool) -> Source:
    """The source of the model in a folder that mlrace has prepared."""
    folder = Path(model_dir)
    return _first_to_recognise(folder, _read_config(folder / "config.json"), trust_remote_code)


def imports(model_dir: str, framework: Framework | None) -> list[Layer]:
    """What loading the model into a framework takes; with None, into Keras."""
    try:
        return find(model_dir, trust_remote_code=False).imports(framework)
    except InputError:  # Loading it reports that.
        return []


def find_without_config(path: str) -> Source:
    """The source of a model that mlrace passes on as the user gave it."""
    return _first_to_recognise(Path(path), {}, trust_remote_code=False)


def _first_to_recognise(path: Path, config: dict[str, Any], trust_remote_code: bool) -> Source:
    for name in NAMES:
        source_class: type[Source] = importlib.import_module(f"{__name__}.{name}").SOURCE
        if source_class.recognises(config):
            return source_class(path, config, trust_remote_code)
    raise InputError(f"the Python worker has no source for {path}")


def _read_config(path: Path) -> dict[str, Any]:
    try:
        config = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {error}") from error
    if not isinstance(config, dict):
        raise InputError(f"{path} must hold a JSON object")
    return config
