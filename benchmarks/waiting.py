"""Wall time against that of an earlier commit, with warm caches.

Each side fills the caches by running the command with a short budget, and is then timed once.
"""

import os
import runpy
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

from bench import MODEL, PROGRAM, ROOT, Bench, run_tool

REVISION = "9c8f949"  # The last to import a framework for each worker.
CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
GRID = ("run", "tiny-bert", "--batch=1,2,4", "--seq=8,64")
WARMING = ("--budget=0.3s",)


def other_program(revision: str) -> Path:
    """It is kept, since it takes minutes to build."""
    tree = ROOT / "build" / f"revision-{revision}"
    program, archive = tree / "build/bin/mlrace", tree / "source.tar"
    if not program.exists():
        tree.mkdir(exist_ok=True)
        run_tool("git", "-C", ROOT, "archive", "--output", archive, revision)
        run_tool("tar", "--extract", "--directory", tree, "--file", archive)
        run_tool("cmake", "-S", tree, "--preset", "default")
        run_tool("cmake", "--build", tree / "build", "--parallel", "2")
        (tree / "build/libexec/mlrace/uv").symlink_to(ROOT / "build/tools/bin/uv")
    return program


def _seconds(program: Path, env: dict[str, str], *args: str, status: int = 0) -> float:
    home = Path(env["MLRACE_HOME"], program.parents[2].name)  # Releases cannot share a store.
    home.mkdir(exist_ok=True)
    env = {**env, "MLRACE_HOME": str(home)}
    start = time.monotonic()
    done = subprocess.run([program, *args], env=env, cwd=home, capture_output=True, text=True)
    if done.returncode != status:
        raise SystemExit(f"{program} {' '.join(args)} failed:\n{done.stderr}{done.stdout}")
    return time.monotonic() - start


def _report(bench: Bench, ours: float, theirs: float, target: float) -> None:
    text = f"{ours:.0f} s against {theirs:.0f} s at {REVISION}: {ours / theirs:.2f}"
    bench.report(text, holds=ours <= target * theirs)


def _compare(
    bench: Bench, target: float, *args: str, warming: tuple[str, ...] = WARMING, **variables: str
) -> None:
    programs, env = (PROGRAM, other_program(REVISION)), {**bench.env, **variables}
    for program in programs:
        _seconds(program, env, *args, *warming)
    ours, theirs = (_seconds(program, env, *args) for program in programs)
    _report(bench, ours, theirs, target)


def measure_training(bench: Bench) -> None:
    _compare(bench, 0.35, *GRID, "--task=train", "--stack=torch,jax")


def measure_gpu_grid(bench: Bench) -> None:
    """PyTorch computes on the CPU, and holds a part of the stand-in's card."""
    card = bench.folder / "card"
    (card / "held").mkdir(parents=True)
    bench.cases("tiny-bert", "--stack=torch", *WARMING)
    wrap = runpy.run_path(str(ROOT / "tests/stand_in/watched_python.py"))["wrap"]
    python = wrap(bench.cached("environments", "torch") / "bin/python", card)
    _compare(
        bench,
        0.35,
        *(*GRID, "--device=cuda", "--stack=torch,torch-script", f"--python={python}"),
        STAND_IN_GPU=str(card),
        LD_LIBRARY_PATH=str(ROOT / "build/tests/stand_in"),
    )


def measure_four(bench: Bench) -> None:
    stacks = ("--stack=torch,torch-script", "--precision=fp32,int8", "--max-error=0.2")
    _compare(bench, 0.5, "run", MODEL, *stacks)


def measure_tune(bench: Bench) -> None:
    data, output = f"--data={ROOT / 'examples/reviews.csv'}", "--output=tuned"
    flags = (data, "--max-drop=15%", output)  # So few examples show no less, and int8 is to win.
    _compare(bench, 0.5, "tune", CLASSIFIER, *flags, warming=("--budget=20s",))


def measure_explain(bench: Bench) -> None:
    _compare(bench, 0.5, "explain", MODEL, "--stack=torch,onnxruntime,openvino")


def measure_suites(bench: Bench) -> None:
    for suite in ("transformers-2019", "keras-2024"):
        _compare(bench, 0.5, "run", f"--suite={suite}", "--scale=small")


def measure_seeding(bench: Bench) -> None:
    """The case is too long for the model, so the run ends once that is seeded."""
    flags = ("run", "mistral-7b", "--precision=bf16", "--stack=torch", "--seq=99999")
    times = []
    for program in (PROGRAM, other_program(REVISION)):
        os.sync()
        times.append(_seconds(program, bench.env, *flags, f"--seed={os.getpid()}", status=1))
        shutil.rmtree(bench.cached("models", "mistral-7b, seeded"))
    _report(bench, times[0], times[1], 0.2)


def measure_forks(bench: Bench) -> None:
    """A forked worker's figures against a fresh one's. Target: its peak memory within 5%."""

    def results(forks: str) -> list[Any]:
        bench.env["MLRACE_FORK"] = forks
        stacks = "--stack=torch,torch-script,tf,jax,keras-jax,keras-tf,keras-torch"
        (case,) = bench.cases("tiny-bert", stacks, "--overlap=1", *WARMING)
        del bench.env["MLRACE_FORK"]
        return list(case["results"])

    results("1")  # Fills the caches of compiled code.
    for forked, fresh in zip(results("1"), results("0"), strict=True):
        memory, load = (forked[key] / fresh[key] for key in ("peak_rss_mib", "load_ms"))
        text = f"{forked['name']}: {memory:.3f} of the memory, and {load:.2f} of the load time"
        bench.report(text, holds=abs(memory - 1) <= 0.05)
