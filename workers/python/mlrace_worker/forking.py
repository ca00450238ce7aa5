"""Forks a new worker, below a keeper of its own as every worker is."""

from __future__ import annotations

import ctypes
import functools
import os
import signal
import sys
import traceback
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Callable, Mapping, NoReturn, Sequence

from .memory import ResidentFiles

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36  # From prctl(2).
_LIFELINE = 4  # The descriptor on which the keeper's program expects it.


@dataclass(frozen=True)
class ForkRequest:
    """The keeper's program, and how the new worker differs. A variable of None is removed."""

    keeper: str
    variables: Mapping[str, str | None] = field(default_factory=dict)
    cpus: Sequence[int] = ()


def fork(request: ForkRequest, descriptors: Sequence[int], serve: Callable[[int], None]) -> int:
    """Returns the keeper's id. The new worker calls `serve` with its channel."""
    with suppress(ChildProcessError):  # Reaps the keepers that have ended.
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass

    resident = _resident_files(os.getpid())
    try:
        if keeper := os.fork():
            return keeper
        _become_keeper(request, descriptors, resident, serve)
    finally:
        for descriptor in descriptors:
            os.close(descriptor)


@functools.lru_cache(maxsize=1)
def _resident_files(_parent: int) -> ResidentFiles:
    """A parent does nothing between its forks, so they stay the same."""
    return ResidentFiles.of_this_process()


def _become_keeper(
    request: ForkRequest,
    descriptors: Sequence[int],
    resident: ResidentFiles,
    serve: Callable[[int], None],
) -> NoReturn:
    lifeline, output, channel = descriptors
    prctl = ctypes.CDLL(None).prctl
    try:
        for stream in (1, 2):
            os.dup2(output, stream)
        os.close(output)
        os.setsid()
        prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
        if worker := os.fork():
            os.set_inheritable(os.dup2(lifeline, _LIFELINE), True)
            os.execv(request.keeper, ["worker-keeper", str(worker)])

        os.close(lifeline)
        os.setpgid(0, 0)
        prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        _take_settings(request)
        resident.touch()
        serve(channel)
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
    os._exit(1)


def _take_settings(request: ForkRequest) -> None:
    if request.cpus:
        os.sched_setaffinity(0, request.cpus)
    for name, value in request.variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
