"""Whole wall time for a grid, against optimum-benchmark's defaults. Target: at most a tenth."""

import itertools
import time
from pathlib import Path

from bench import BATCHES, GRID, MODEL, ROOT, SEQS, Bench, run_tool

# Its best side: the transformers and PyTorch that it was released for.
RIVAL = ("optimum-benchmark==0.6.0", "optimum[onnxruntime]==1.27.0")
RIVAL_PINS = ("transformers==4.53.3", "torch==2.8.0")


def _install_rival() -> Path:
    """It also gets its graph exported beforehand, as mlrace has."""
    folder = ROOT / "build/optimum-benchmark"
    if not (folder / "onnx/model.onnx").exists():
        uv = ROOT / "build/tools/bin/uv"
        run_tool(uv, "venv", "--clear", "--no-project", folder)
        run_tool(
            uv, "pip", "install", "--compile-bytecode", "--python", folder, *RIVAL, *RIVAL_PINS
        )
        export = ("export", "onnx", "--model", MODEL, "--task", "feature-extraction")
        run_tool(folder / "bin/optimum-cli", *export, folder / "onnx")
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
        run_tool(rival / "bin/python", cell, backend, model, str(batch), str(seq))
    theirs = time.monotonic() - start

    bench.report(
        f"{ours:.0f} s against {theirs:.0f} s: {ours / theirs:.2f}", holds=ours <= theirs / 10
    )
    bench.note("verdicts: " + ", ".join(case["verdict"]["kind"] for case in cases))
