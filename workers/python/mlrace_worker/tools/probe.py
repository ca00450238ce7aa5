"""Says what an environment has, without the cost of importing it."""

from __future__ import annotations

from dataclasses import dataclass

from ..frameworks import locate_package
from ..messages import Message, handles


@dataclass(frozen=True)
class ProbeRequest:
    """The modules to look for."""

    modules: list[str]


@handles(ProbeRequest)
def probe(request: ProbeRequest) -> Message:
    return {"modules": {name: locate_package(name) for name in request.modules}}
