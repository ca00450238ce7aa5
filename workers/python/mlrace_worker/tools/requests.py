"""The requests that several tools share."""

from __future__ import annotations

import functools
import sys
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from .. import sources, tasks
from ..messages import parse, parsed_with
from ..models import Family
from ..precision import Precision
from ..settings import Device
from ..sources.base import Source
from ..tasks.base import Task


@dataclass(frozen=True)
class ModelRequest:
    """A request about the model in a folder."""

    model_dir: str = ""
    trust_remote_code: bool = False

    def source(self) -> Source:
        return sources.find(self.model_dir, self.trust_remote_code)


class OnnxAttention(Enum):
    """How attention is written in an ONNX graph."""

    PLAIN = "plain"
    FUSED = "fused"  # As ONNX Runtime's own operator.


class GraphKind(Enum):
    """How much of a transformer's work its graph leaves out; see docs/stacks.md."""

    PLAIN = "plain"
    LEAN = "lean"
    PACKED = "packed"  # Lean, and without padding.


class Int8Method(Enum):
    """How a graph is quantized; see docs/stacks.md."""

    PLAIN = "plain"
    SMOOTHED = "smoothed"
    BLOCKS = "blocks"
    STATIC = "static"


@dataclass(frozen=True)
class ExportSettings:
    """What an export step `depends_on` in the catalogue. It is not told the rest."""

    task: Task = parsed_with(tasks.find, tasks.DEFAULT)  # noqa: RUF009
    precision: Precision = Precision.FP32
    device: Device = Device.CPU
    attention: OnnxAttention = OnnxAttention.PLAIN
    graph: GraphKind = GraphKind.PLAIN
    int8: Int8Method | None = parsed_with(lambda word: word and Int8Method(word), None)  # noqa: RUF009
    keep: int = parsed_with(int, 0)  # The percentage of layers that int8 leaves alone.
    bits: int = parsed_with(int, 7)  # Of int8's weights. Without VNNI, products of 8 saturate.
    runtime: str = ""  # The folder of the runtime's package.


@dataclass(frozen=True)
class ExportRequest(ModelRequest):
    """One export step, from the checkpoint or else from `graph`, the step before's result."""

    family: Family = Family.OTHER
    format: str = ""
    graph: str = ""
    settings: ExportSettings = parsed_with(functools.partial(parse, ExportSettings), {})  # noqa: RUF009
    inputs: str = ""  # The file of an example.
    output: str = ""

    def import_runtime(self) -> None:
        """Lets a step in PyTorch's environment import the converter of the very runtime."""
        packages = str(Path(self.settings.runtime).parent)
        if packages not in sys.path:
            sys.path.append(packages)
