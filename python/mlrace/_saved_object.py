"""Both ends of a saved model object. A copy lies beside its files, and the workers import that."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

OTHER_PYTHON = "its classes were saved by another release of Python"

_VERSION, _CODE, _TORCH, _KERAS = "python.txt", "code.pickle", "model.pt", "model.keras"
_PYTHON = "{}.{}".format(*sys.version_info)
_HERE = Path(__file__).parent


def save(model: Any, given: Any, is_keras: bool, folder: Path) -> None:
    import cloudpickle

    classes = {}
    if is_keras:
        import keras

        model.save(folder / _KERAS)
        kinds = [type(layer) for layer in model._flatten_layers()]
        own = [kind for kind in kinds if not kind.__module__.startswith("keras")]
        classes = {keras.saving.get_registered_name(kind): kind for kind in own}
    else:
        import torch

        torch.save(model, folder / _TORCH, pickle_module=cloudpickle)
    (folder / _CODE).write_bytes(cloudpickle.dumps({"inputs": given, "classes": classes}))
    (folder / _VERSION).write_text(_PYTHON)


def rows_of(arrays: Any) -> int:
    return len(next(iter(arrays.values() if isinstance(arrays, dict) else arrays), ()))


def build() -> Any:
    classes = _code()["classes"]
    if (_HERE / _KERAS).exists():
        import keras

        return keras.saving.load_model(_HERE / _KERAS, classes, compile=False, safe_mode=False)
    import torch

    return torch.load(_HERE / _TORCH, map_location="cpu", weights_only=False)


def inputs(batch: int, seq: int) -> Any:
    """The user's rows, repeated or cut to fill the batch."""
    given = _code()["inputs"]
    if callable(given):
        return given(batch, seq)
    rows = rows_of(given)
    chosen = [row % rows for row in range(batch)]

    def filled(array: Any) -> Any:
        return array[chosen] if len(array) == rows else array

    if isinstance(given, dict):
        return {name: filled(array) for name, array in given.items()}
    return tuple(map(filled, given))


def _code() -> Any:
    import cloudpickle

    if (version := (_HERE / _VERSION).read_text()) != _PYTHON:
        raise RuntimeError(f"{OTHER_PYTHON}; set UV_PYTHON={version}")
    return cloudpickle.loads((_HERE / _CODE).read_bytes())
