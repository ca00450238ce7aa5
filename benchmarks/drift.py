"""Comparisons between stored runs of the same code, some beside a CPU hog. Target: 2% trip."""

import itertools
import json
import subprocess
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from bench import MODEL, PROGRAM, Bench
from false_winners import hog

RUNS = 20
RACE = ("run", MODEL, "--seq=32", "--stack=onnxruntime", "--budget=2s")
GATE_TRIPPED = 3


def _trips(bench: Bench, runs: list[Any]) -> int:
    files = [bench.folder / f"{number}.json" for number in range(len(runs))]
    for file, run in zip(files, runs, strict=True):
        file.write_text(json.dumps(run))

    def status(before: Path, after: Path) -> int:
        command = [str(PROGRAM), "compare", str(before), str(after), "--fail-if-slower=5%"]
        return subprocess.run(command, env=bench.env, capture_output=True).returncode

    return sum(status(*pair) == GATE_TRIPPED for pair in itertools.permutations(files, 2))


def _with(run: Any, **changes: Any) -> Any:
    (case,) = run["cases"]
    return run | {"cases": [case | {"results": [case["results"][0] | changes]}]}


def measure(bench: Bench) -> None:
    runs = []
    for number in range(RUNS):
        with hog() if number % 4 == 3 else nullcontext():
            runs.append(bench.mlrace(*RACE))
    pairs = RUNS * (RUNS - 1)
    trips = _trips(bench, runs)
    without = _trips(bench, [_with(run, yardstick_ms=None) for run in runs])
    bench.report(
        f"{trips} of {pairs} trip; without the yardstick, {without}", holds=trips <= 0.02 * pairs
    )
    results = [run["cases"][0]["results"][0] for run in runs]
    times = [f"{one['latency_ms']['median']:.0f}/{one['yardstick_ms']:.2f}" for one in results]
    bench.note("ms of the step and of the yardstick: " + " ".join(times))
