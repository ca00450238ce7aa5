"""The build of HEAD, against that of the revision in MLRACE_BENCH_REVISION, without ccache.

Targets: a cold build in at most a third of the other's time, and a rebuild after a change to one
file in under a tenth of the cold build.
"""

import os
import subprocess
import time
from pathlib import Path
from statistics import median

from bench import ROOT, Bench

USUAL_REVISION = "09caf7a"  # The last to compile each file by itself.
SAMPLED_FILES = 12


def _seconds(folder: Path, *command: str | Path) -> float:
    env = {**os.environ, "CCACHE_DISABLE": "1"}
    start = time.monotonic()
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return time.monotonic() - start


def export(revision: str, tree: Path) -> Path:
    tree.mkdir()
    archive = tree.with_suffix(".tar")
    _seconds(ROOT, "git", "archive", "--output", archive, revision)
    _seconds(tree, "tar", "--extract", "--touch", "--file", archive)
    return tree


def _build(tree: Path) -> float:
    jobs = str(len(os.sched_getaffinity(0)))
    return _seconds(tree, "cmake", "--build", "--preset", "default", "--parallel", jobs)


def cold_build(tree: Path) -> float:
    return _seconds(tree, "cmake", "--preset", "default") + _build(tree)


def _sample(tree: Path) -> list[Path]:
    """Files at even steps through src, and the largest."""
    files = sorted(tree.glob("src/**/*.cpp"))
    spread = {files[index * len(files) // SAMPLED_FILES] for index in range(SAMPLED_FILES)}
    return sorted(spread | {max(files, key=lambda file: file.stat().st_size)})


def _rebuilds(tree: Path) -> dict[Path, float]:
    times = {}
    for file in _sample(tree):
        file.write_text(file.read_text() + "// Changed.\n")
        times[file.relative_to(tree)] = _build(tree)
    return times


def measure(bench: Bench) -> None:
    revision = os.environ.get("MLRACE_BENCH_REVISION", USUAL_REVISION)
    theirs = export(revision, bench.folder / "theirs")
    ours = export("HEAD", bench.folder / "ours")

    their_cold, our_cold = cold_build(theirs), cold_build(ours)
    bench.report(
        f"cold: {our_cold:.0f} s against {their_cold:.0f} s at {revision}: "
        f"{our_cold / their_cold:.2f}",
        holds=our_cold <= their_cold / 3,
    )

    their_times, our_times = _rebuilds(theirs), _rebuilds(ours)
    for name, our_time, their_time in (
        ("median", median(our_times.values()), median(their_times.values())),
        ("worst", max(our_times.values()), max(their_times.values())),
    ):
        bench.report(
            f"one file, {name} of {len(our_times)}: {our_time:.1f} s, "
            f"{our_time / our_cold:.3f} of the cold build",
            holds=our_time < our_cold / 10,
        )
        bench.note(f"against {their_time:.1f} s at {revision}: {our_time / their_time:.2f}")
    bench.note(f"the worst is {max(our_times, key=our_times.__getitem__)}")
