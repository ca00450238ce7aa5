"""Starts the program that the wheel holds, which finds its own files beside it."""

import os
import signal
import sys
from pathlib import Path

import uv


def main() -> None:
    program = str(Path(__file__).parent / "bin/mlrace")
    os.environ.setdefault("MLRACE_UV", uv.find_uv_bin())
    # Python ignores these, and a program inherits that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(program, [program, *sys.argv[1:]])
