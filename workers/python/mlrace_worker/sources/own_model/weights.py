"""The snapshot of an own model's weights, which every stack loads."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Any

from ... import checkpoint, tensors
from ...arrays import to_tensor
from ...errors import InputError
from .definition import is_keras


def save(model: Any, folder: Path) -> str:
    """Returns a digest of them."""
    named = dict(enumerate(model.get_weights())) if is_keras(model) else model.state_dict()
    weights = {str(name): to_tensor(one) for name, one in named.items() if hasattr(one, "shape")}
    if not weights:
        raise InputError("the model has no weights; race its code with --stack instead")
    tensors.write(str(folder / checkpoint.WEIGHTS_FILE), weights)
    digest = hashlib.sha256()
    for name, weight in weights.items():
        digest.update(name.encode())
        digest.update(weight.data)
    return digest.hexdigest()


def load(model: Any, folder: Path) -> Any:
    stored = checkpoint.index(folder)
    if is_keras(model):
        model.set_weights([one.read().to_numpy() for one in stored.values()])
        return model
    import torch

    own = model.state_dict()
    if unlike := set(stored) - set(own):
        raise InputError(f"build() makes another model each time; this one lacks {min(unlike)}")
    for name, one in stored.items():
        own[name].copy_(torch.tensor(one.read().to_numpy()))
    return model
