"""Reads a PyTorch checkpoint without PyTorch."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any, Iterable, Iterator, Mapping

from . import tensors
from .errors import InputError

WEIGHTS_FILE = "model.safetensors"

_OLD_NAMES = {"gamma": "weight", "beta": "bias"}
# A file keeps tied weights under any one of their names; the TF and Flax models want `shared`.
_TIED_TO_SHARED = ("encoder.embed_tokens.weight", "decoder.embed_tokens.weight")


class Checkpoint(Mapping[str, Any]):
    """Float32 numpy arrays by the backbone's names, each read only when it is asked for."""

    def __init__(
        self, model_dir: str | Path, base_model_prefix: str = "", file_name: str = WEIGHTS_FILE
    ) -> None:
        self._stored: dict[str, tensors.StoredTensor]
        self._stored = by_backbone_names(index(model_dir, file_name), base_model_prefix)

    def __getitem__(self, name: str) -> Any:
        return self._stored[name].read().to_numpy().astype("float32", copy=False)

    def dtype_of(self, name: str) -> str:
        """As it is stored, in the words of safetensors."""
        return self._stored[name].dtype

    def __contains__(self, name: object) -> bool:
        return name in self._stored

    def __iter__(self) -> Iterator[str]:
        return iter(self._stored)

    def __len__(self) -> int:
        return len(self._stored)


def index(model_dir: str | Path, file_name: str = WEIGHTS_FILE) -> dict[str, tensors.StoredTensor]:
    """Where each weight lies. Raises an InputError that names a missing or truncated file."""
    stored = {}
    for path in weight_files(model_dir, file_name):
        stored.update(tensors.index(str(path)))
    return stored


def weight_files(model_dir: str | Path, name: str) -> list[Path]:
    """The file `name`, or else the shards that stand for it."""
    folder = Path(model_dir)
    paths = [folder / name]
    shard_index = folder / f"{name}.index.json"
    if not paths[0].exists() and shard_index.exists():
        shards = set(json.loads(shard_index.read_bytes())["weight_map"].values())
        paths = [folder / shard for shard in sorted(shards)]
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} is missing; fetch it, or pass --weights random")
    return paths


def by_backbone_names(by_name: Mapping[str, Any], base_model_prefix: str) -> dict[str, Any]:
    """The same weights, under the names that the ports to TensorFlow and Flax look for."""
    prefix = _prefix_in(by_name, base_model_prefix)
    weights = {backbone_name(name, prefix): weight for name, weight in by_name.items()}
    for name in _TIED_TO_SHARED:
        if name in weights:
            weights.setdefault("shared.weight", weights[name])
    # transformers 5 ties T5's head whatever the config says, and so does not save it.
    if "shared.weight" in weights:
        weights.setdefault("lm_head.weight", weights["shared.weight"])
    return weights


def _prefix_in(names: Iterable[str], expected: str) -> str:
    """A port may name the backbone otherwise than PyTorch: "xlm-roberta" for "roberta"."""
    found = {name.partition(".")[0] for name in names}
    words = re.split("[-_]", expected)
    spellings = (expected, "_".join(words), words[-1], words[0])
    return next((one for one in spellings if one in found), expected)


def backbone_name(name: str, base_model_prefix: str) -> str:
    """A weight's name without the prefix of a model with a head, and in today's spelling."""
    parts = name.split(".")
    if parts[0] == base_model_prefix:
        del parts[0]
    parts[-1] = _OLD_NAMES.get(parts[-1], parts[-1])
    return ".".join(parts)


def require_none_missing(missing: Iterable[str]) -> None:
    """A loader fills a missing weight with random numbers, and only warns."""
    names = sorted(missing)
    if names:
        raise InputError(
            f"the checkpoint lacks {len(names)} of the model's weights, such as {names[0]}; "
            "check that it belongs to config.json, or pass --weights random"
        )
