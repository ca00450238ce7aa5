"""The warm default demo, against that of the revision MLRACE_BENCH_REVISION. Target: no slower."""

import os
import subprocess
import time
from pathlib import Path
from statistics import median

from bench import MODEL, PROGRAM, ROOT, Bench
from build_time import USUAL_REVISION, cold_build, export

PAIRS = 3


def other_program(revision: str) -> Path:
    """It is kept, since it takes minutes to build."""
    tree = ROOT / "build" / f"revision-{revision}"
    program = tree / "build/bin/mlrace"
    if not program.exists():
        cold_build(export(revision, tree))
        (tree / "build/libexec/mlrace/uv").symlink_to(ROOT / "build/tools/bin/uv")
    return program


def _seconds(program: Path, bench: Bench) -> float:
    start = time.monotonic()
    subprocess.run([program, "run", MODEL], env=bench.env, capture_output=True, check=True)
    return time.monotonic() - start


def measure(bench: Bench) -> None:
    revision = os.environ.get("MLRACE_BENCH_REVISION", USUAL_REVISION)
    programs = (PROGRAM, other_program(revision))
    _, *pairs = [[_seconds(program, bench) for program in programs] for _ in range(1 + PAIRS)]
    ours, theirs = map(median, zip(*pairs, strict=True))
    bench.report(
        f"{ours:.0f} s against {theirs:.0f} s at {revision}: {ours / theirs:.2f}",
        holds=ours <= theirs,
    )
    bench.note("pairs: " + ", ".join(f"{one:.0f} and {other:.0f}" for one, other in pairs))
