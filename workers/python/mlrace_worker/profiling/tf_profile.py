"""TensorFlow's profiler. An operator of a graph is named after the layers that made it."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path
from typing import Any, Iterator, Sequence

import tensorflow as tf
from tensorflow.tsl.profiler.protobuf import xplane_pb2

from ..step import Call
from . import Operator, Pass, Profile, time_call, xla

_KERNEL = re.compile(r"([\w./>-]+):(\w+)")  # Its node, and its type.
# Their time is that of the operators within, which are in the profile too.
_CONTAINERS = re.compile(r"__inference|.*PartitionedCall|_?Xla|(Stateless)?(While|If)")
_OPTIMIZER = re.compile(r"(^|/)(adamw?|AssignAdd|AssignSub|StatefulPartitionedCall)", re.IGNORECASE)
_WITHOUT_ONEDNN = re.compile(r"(_Fused)?(Batch)?(MatMul|Conv2D)")  # Its own begin with _Mkl.
_PICOSECONDS = 1000


def record(call: Call, folder: str) -> Profile:
    space = xplane_pb2.XSpace()
    with tempfile.TemporaryDirectory(dir=folder) as logs:
        with tf.profiler.experimental.Profile(logs):
            wall_ns = time_call(call)
        (file,) = Path(logs).rglob("*.xplane.pb")
        space.ParseFromString(file.read_bytes())
    found = [one for plane in space.planes for one in _operators_in(plane, folder)]
    if any(one.phase is Pass.BACKWARD for one in found):
        found = [one._replace(phase=Pass.OPTIMIZER) if _updates(one) else one for one in found]
    return Profile(wall_ns, found)


def _operators_in(plane: Any, folder: str) -> Iterator[Operator]:
    for line in plane.lines:
        for event in line.events:
            title = plane.event_metadata[event.metadata_id].name
            stats = {plane.stat_metadata[stat.metadata_id].name: stat for stat in event.stats}
            scopes: Sequence[str]
            if "hlo_op" in stats:
                number = stats["program_id"].int64_value or stats["program_id"].uint64_value
                known = xla.instructions_of(folder, number)
                instruction = known.get(title, xla.Instruction((title,), ()))
                if instruction.is_container:
                    continue
                name, scopes = " ".join(instruction.operations), instruction.scopes
            elif (kernel := _KERNEL.fullmatch(title)) and not _CONTAINERS.match(kernel[2]):
                name, scopes = kernel[2], [kernel[1]]
            else:
                continue
            is_backward = any("gradient_tape/" in scope for scope in scopes)
            yield Operator(
                name,
                [scope.replace("_._", ".") for scope in scopes],  # As in transformers' layer_._0.
                Pass.BACKWARD if is_backward else Pass.MAIN,
                line.timestamp_ns + event.offset_ps // _PICOSECONDS,
                event.duration_ps // _PICOSECONDS,
                is_fallback=bool(_WITHOUT_ONEDNN.match(name)),
            )


def _updates(operator: Operator) -> bool:
    return operator.phase is Pass.MAIN and any(map(_OPTIMIZER.search, operator.scopes))
