"""Whole wall time for a grid, against optimum-benchmark's defaults. Target: at most a tenth."""

import itertools
import subprocess
import time
from pathlib import Path

from bench import BATCHES, GRID, MODEL, ROOT, SEQS, Bench

# Its best side: the transformers and PyTorch that it was released for.
RIVAL = ("optimum-benchmark==0.6.0", "optimum[onnxruntime]==1.27.0")
RIVAL_PINS = ("transformers==4.53.3", "torch==2.8.0")


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT / "build")
    if done.returncode != 0:
        raise SystemExit(f"{command} failed:\n{done.stderr}")


def _install_rival() -> Path:
    """It also gets its graph exported beforehand, as mlrace has."""
    folder = ROOT / "build/optimum-benchmark"
    if not (folder / "onnx/model.onnx").exists():
        uv = ROOT / "build/tools/bin/uv"
        _run(uv, "venv", "--clear", "--no-project", folder)
        _run(uv, "pip", "install", "--compile-bytecode", "--python", folder, *RIVAL, *RIVAL_PINS)
        export = ("export", "onnx", "--model", MODEL, "--task", "feature-extraction")
        _run(folder / "bin/optimum-cli", *export, folder / "onnx")
    return folder


def measure(bench: Bench) -> None:
    rival = _install_rival()
    models = {"pytorch": MODEL, "onnxruntime": str(rival / "onnx")}
    stacks = "torch,onnxruntime"
    bench.warm_caches(stacks)

    start = time.monotonic()
    cases = bench.cases(*GRID, "--stack", stacks)
    ours = time.monotonic() - start

    start = time.monotonic()
    cell = ROOT / "benchmarks/optimum_cell.py"
    for (backend, model), batch, seq in itertools.product(models.items(), BATCHES, SEQS):
        _run(rival / "bin/python", cell, backend, model, str(batch), str(seq))
    theirs = time.monotonic() - start

    bench.report(
        f"{ours:.0f} s against {theirs:.0f} s: {ours / theirs:.2f}", holds=ours <= theirs / 10
    )
    bench.note("verdicts: " + ", ".join(case["verdict"]["kind"] for case in cases))
