"""Drives the built program as a user would."""

import json
import os
import sqlite3
import subprocess
import sys
import textwrap
import time
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).parents[1]
PROGRAM = ROOT / "build/bin/mlrace"


class Mlrace:
    """mlrace with a home, a timing lock and a working directory of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.env = {
            **os.environ,
            "MLRACE_HOME": str(self.home),
            "MLRACE_LOCK": str(folder / "lock"),
        }
        self.env.pop("MLRACE_CACHE", None)
        self.started = []

    def start(self, *args, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        process = subprocess.Popen(
            [PROGRAM, *map(str, args)], cwd=self.folder, env=self.env, text=True, **options
        )
        self.started.append(process)
        return process

    def __call__(self, *args, status=0, **options):
        return finish(self.start(*args, **options), status)

    def python(self, code, *folders):
        """Runs code that has imported the package, and returns the JSON that it prints."""
        return json.loads(finish(self.start_python(code, *folders), 0).stdout)

    def start_python(self, code, *folders):
        """The Python of the tests has no framework, unless `folders` has one."""
        path = os.pathsep.join(map(str, [ROOT / "build/python", *folders]))
        process = subprocess.Popen(
            [sys.executable, "-c", f"import json, mlrace\n{textwrap.dedent(code)}"],
            cwd=self.folder,
            env={**self.env, "PYTHONPATH": path},
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self.started.append(process)
        return process

    def json(self, *args, status=0):
        printed = json.loads(self(*args, "--format", "json", status=status).stdout)
        if (
            args[0] in ("run", "explain", "resume", "show", "import", "share")
            and "--dry-run" not in args
        ):
            hold_to_schema(printed)
        return printed

    def case(self, *args, status=0):
        """Runs one case, and returns it with its results by name."""
        (case,) = self.json("run", *args, status=status)["cases"]
        return by_name(case)

    def refusal(self, *args):
        """The one line with which bad input is turned down."""
        done = self(*args, status=2)
        assert done.stdout == ""
        (line,) = [line for line in done.stderr.splitlines() if line.startswith("mlrace: ")]
        assert done.stderr.endswith(line + "\n")
        return line

    def stack(self, name, step="return [1.0]", prepare=""):
        """Writes a user's stack from the bodies of its two functions, and returns its argument."""
        (self.folder / f"{name}.py").write_text(
            "import os, signal, subprocess, sys, time\n"
            "from pathlib import Path\n"
            "def prepare(case):\n"
            "    calls = 0\n"
            f"{textwrap.indent(textwrap.dedent(prepare), ' ' * 4)}\n"
            "    def step():\n"
            "        nonlocal calls\n"
            "        calls += 1\n"
            f"{textwrap.indent(textwrap.dedent(step), ' ' * 8)}\n"
            "    return step\n"
        )
        return f"--stack={name}=./{name}.py"

    def sleeper(self, name, ms, prepare=""):
        return self.stack(name, f"time.sleep({ms / 1000}); return [1.0]", prepare)

    def query(self, sql):
        with closing(sqlite3.connect(self.home / "results.sqlite")) as store:
            return store.execute(sql).fetchall()

    def wait_for(self, name):
        """The text of a file that a stack writes, once it is there."""
        path = self.folder / name
        return wait_until(lambda: path.exists() and path.read_text())

    def close(self):
        for process in self.started:
            process.kill()
            process.wait()


def hold_to_schema(run):
    """And to no other keys, so that the schema cannot fall behind."""
    if not find_spec("jsonschema"):  # As in a GPU machine's own Python.
        return
    import jsonschema

    def close(part):
        is_record = "required" in part and "api" not in part["required"]  # Settings are mixed in.
        return {**part, "unevaluatedProperties": False} if is_record else part

    schema = json.loads((ROOT / "data/run.schema.json").read_text(), object_hook=close)
    jsonschema.Draft202012Validator(schema).validate(run)


def finish(process, status=0):
    stdout, stderr = process.communicate(timeout=1500)
    assert process.returncode == status, f"{stdout}\n{stderr}"
    return subprocess.CompletedProcess(process.args, status, stdout, stderr)


def by_name(case):
    return {**case, "results": {result["name"]: result for result in case["results"]}}


def statuses(case):
    return {name: result["status"] for name, result in case["results"].items()}


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value


def state_of(pid):
    """The kernel's letter for a process's state, or None once it has ended."""
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return None
    return None if state in "ZX" else state
