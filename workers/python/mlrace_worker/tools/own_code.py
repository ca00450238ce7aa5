"""Asks a model that the user's code builds for its weights and its inputs."""

from __future__ import annotations

import functools
from dataclasses import dataclass

from .. import sources, tasks, tensors
from ..arrays import to_tensor
from ..messages import Message, handles
from .requests import ModelRequest

_source_in = functools.lru_cache(maxsize=1)(sources.find)  # The user's file runs only once.


@dataclass(frozen=True)
class InputsRequest(ModelRequest):
    """A case, and the safetensors file for its inputs."""

    task: str = tasks.DEFAULT
    batch: int = 1
    seq: int = 1
    output: str = ""


@handles(ModelRequest)
def snapshot(request: ModelRequest) -> Message:
    return {"digest": request.source().snapshot()}


@handles(InputsRequest)
def make_inputs(request: InputsRequest) -> Message:
    source = _source_in(request.model_dir, request.trust_remote_code)
    arrays = source.make_inputs(request.batch, request.seq, tasks.find(request.task).part)
    tensors.write(request.output, {name: to_tensor(array) for name, array in arrays.items()})
    return {}
