"""The `load` request: all that is fixed for the life of a contender's worker."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Mapping

from . import tasks
from .messages import parsed_with
from .models import Family
from .precision import Precision
from .tasks.base import Task


class Device(Enum):
    """Where a step runs. A worker sees one card only, so there is no index."""

    CPU = "cpu"
    CUDA = "cuda"


class Api(Enum):
    """LOW is a step written for speed. HIGH is `Trainer`, `fit` or `predict`, with its defaults."""

    LOW = "low"
    HIGH = "high"


@dataclass(frozen=True)
class Settings:
    """See `load` in docs/protocol.md. A path that was not given is empty."""

    adapter: str = ""
    # Each adapter has modes and options of its own, and parses these two when it is constructed.
    mode: str = ""
    options: Mapping[str, str] = field(default_factory=dict)
    model_dir: str = ""
    family: Family = Family.OTHER
    config: Mapping[str, Any] = field(default_factory=dict)
    artifact: str = ""
    compile_cache: str = ""
    profile_dir: str = ""  # For the profiler's files, in a launch that is profiled.
    task: Task = parsed_with(tasks.find, tasks.DEFAULT)  # noqa: RUF009
    api: Api = Api.LOW
    rank: int | None = None  # Of LoRA's matrices.
    precision: Precision = Precision.FP32
    device: Device = Device.CPU
    threads: int = 1
    replicas: int = 1
    seed: int = 0
    trust_remote_code: bool = False
    # These two come from replicas.ReplicaGroup, not from mlrace.
    replica_index: int = 0
    rendezvous_file: str = ""

    @property
    def on_gpu(self) -> bool:
        return self.device is Device.CUDA
