"""Runs the program that the package holds, which finds its own files beside it."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Mapping, Union

import uv

from ._errors import Error, InputError

PathLike = Union[str, "os.PathLike[str]"]

_PROGRAM = str(Path(__file__).parent / "bin/mlrace")
_COMPLAINT = "mlrace: "
_FAILURE, _BAD_INPUT, _REGRESSION, _INTERRUPTED = 1, 2, 3, 130
_REPEATED = ("set", "pin", "override", "python", "sbatch", "tag")  # Their values may hold commas.


def main() -> None:
    """The `mlrace` command."""
    # Python ignores these, and a program inherits that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execve(_PROGRAM, [_PROGRAM, *sys.argv[1:]], _environment())


def json_of(command: str, *operands: PathLike, **options: Any) -> Any:
    flags = {**options.pop("flags", {}), "format": "json"}
    return json.loads(output_of(command, *operands, flags=flags, **options))


def output_of(
    command: str,
    *operands: PathLike,
    flags: Mapping[str, Any] | None = None,
    progress: bool = False,
    variables: Mapping[str, str] | None = None,
) -> str:
    """What the command prints. Results count as a success, even if they tell of a failure."""
    arguments = [_PROGRAM, command, *_arguments(flags or {})]
    if operands:
        arguments += ["--", *(os.fspath(operand) for operand in operands)]
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        process = subprocess.Popen(
            arguments,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            env={**_environment(), **(variables or {})},
        )
        complaint = _follow(process, progress)
        output.seek(0)
        printed = output.read()
    status = process.returncode
    if status == _INTERRUPTED:
        raise KeyboardInterrupt
    if status == _BAD_INPUT:
        raise InputError(complaint)
    if status not in (0, _FAILURE, _REGRESSION) or (status and complaint):
        raise Error(complaint or f"mlrace ended with status {status}")
    return printed


def _environment() -> dict[str, str]:
    return {"MLRACE_UV": uv.find_uv_bin(), **os.environ}


def _arguments(flags: Mapping[str, Any]) -> list[str]:
    arguments = []
    for name, given in flags.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(given, dict):
            arguments += [f"{flag}={key}={value}" for key, value in given.items()]
        elif given is True:
            arguments.append(flag)
        elif given is not None and given is not False:
            values = list(map(str, given if isinstance(given, (list, tuple, range)) else [given]))
            arguments += [
                f"{flag}={value}" for value in (values if name in _REPEATED else [",".join(values)])
            ]
    return arguments


def _follow(process: subprocess.Popen[str], progress: bool) -> str:
    """Waits for its end, and returns its error message."""
    complaint = ""
    try:
        for line in process.stderr or ():
            if line.startswith(_COMPLAINT):
                complaint = line[len(_COMPLAINT) :].rstrip()
            elif progress:
                print(line, end="", file=sys.stderr, flush=True)
    except BaseException:
        # A terminal has sent it the interrupt too, and a second would keep it from saving the run.
        process.terminate()
        raise
    finally:
        process.communicate()
    return complaint
