"""What mlrace itself takes while a step runs. Target: under 0.5% of a core, and under 50 MiB."""

import os
import pty
import subprocess
import time
from pathlib import Path

from bench import PROGRAM, Bench

WINDOW_SECONDS = 10

# Returns 32 MB for mlrace to compare, and then the last contender stays in one step.
STACK = """
import pathlib
def prepare(case):
    calls = []
    def step():
        calls.append(None)
        if case.options and len(calls) == 9:
            pathlib.Path("staying").touch()
            while True:
                pass
        return [[0.5] * 4000] * 1000
    return step
"""


def _cpu_seconds(pids: list[int]) -> float:
    return sum(time.clock_gettime((~pid << 3) | 2) for pid in pids)  # See clock_getcpuclockid(3).


def _mib(pid: int, file: str, key: str) -> float:
    lines = Path(f"/proc/{pid}/{file}").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(key)) / 1024


def _children(pid: int) -> list[int]:
    return [int(word) for word in subprocess.check_output(["pgrep", "-P", str(pid)]).split()]


def measure(bench: Bench) -> None:
    (bench.folder / "stack.py").write_text(STACK)
    stacks = "--stack=" + ",".join(f"{name}=./stack.py" for name in "abcd")
    screen, terminal = pty.openpty()  # With live progress, which costs the most.
    with subprocess.Popen(
        [PROGRAM, "run", stacks, "--set=d:stay=1", "--warmup=4"],
        cwd=bench.folder,
        env={**bench.env, "TERM": "xterm"},
        stdout=subprocess.DEVNULL,
        stderr=terminal,
    ) as process:
        while not (bench.folder / "staying").exists() and process.poll() is None:
            time.sleep(0.1)
        keepers = _children(process.pid)
        before = _cpu_seconds([process.pid, *keepers])
        time.sleep(WINDOW_SECONDS)
        share = (_cpu_seconds([process.pid, *keepers]) - before) / WINDOW_SECONDS
        own = _mib(process.pid, "status", "VmHWM")
        shared = sum(_mib(keeper, "smaps_rollup", "Pss:") for keeper in keepers)
        process.terminate()
    os.close(screen)
    os.close(terminal)
    bench.report(f"CPU during a step: {share:.2%} of a core", holds=share < 0.005)
    bench.report(
        f"memory: {own:.0f} MiB at its peak, and {shared:.0f} MiB in {len(keepers)} keepers",
        holds=own + shared < 50,
    )
