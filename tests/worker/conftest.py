import json
import os
import socket
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from mlrace_worker import tensors

LAUNCHER = Path(__file__).parents[2] / "workers" / "python" / "worker.py"


class Worker:
    """A real worker process, started as the supervisor starts it."""

    def __init__(self, folder):
        self.folder = folder
        self.log = folder / "worker.log"
        ours, theirs = socket.socketpair()
        with ours, theirs, self.log.open("w") as log:
            # -S hides every installed package: the worker must do with the standard library.
            self.process = subprocess.Popen(
                [sys.executable, "-S", LAUNCHER],
                pass_fds=[theirs.fileno()],
                env={**os.environ, "MLRACE_FD": str(theirs.fileno())},
                stdout=log,
                stderr=log,
            )
            ours.settimeout(30)
            self.stream = ours.makefile("rw", encoding="utf-8")
        self.greeting = json.loads(self.stream.readline())

    def send_line(self, line):
        """The reply, or None if the worker hung up."""
        print(line, file=self.stream, flush=True)
        return json.loads(self.stream.readline() or "null")

    def ask(self, op, **fields):
        return self.send_line(json.dumps({"op": op, **fields}))

    def load_script(self, source, **settings):
        path = self.folder / "my stack.py"
        path.write_text(textwrap.dedent(source))
        return self.ask("load", adapter="script", artifact=str(path), **settings)

    def start_case(self, source, inputs=None, **settings):
        assert self.load_script(source, **settings)["ok"]
        return self.ask("prepare", batch=2, seq=3, inputs=inputs)

    def outputs(self):
        path = str(self.folder / "outputs.safetensors")
        return tensors.read(path) if self.ask("outputs", path=path)["written"] else None

    def hang_up(self):
        self.stream.close()
        return self.process.wait(timeout=30)


@pytest.fixture
def worker(tmp_path):
    worker = Worker(tmp_path)
    yield worker
    worker.stream.close()
    worker.process.kill()
    worker.process.wait()
