"""What the benchmarks share: a way to run mlrace, and a way to report."""

import importlib
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from subprocess import DEVNULL
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = ROOT / "build/bin/mlrace"
MODEL = "distilbert/distilbert-base-uncased"
BATCHES = (1, 4)
SEQS = (8, 128)
GRID = (MODEL, "--batch", ",".join(map(str, BATCHES)), "--seq", ",".join(map(str, SEQS)))


class Bench:
    """Uses the user's cache, and a store of its own."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.missed = False
        cache_home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        self.env = {
            "MLRACE_CACHE": str(cache_home / "mlrace"),
            **os.environ,
            "MLRACE_HOME": str(folder),
        }

    def mlrace(self, *args: str) -> Any:
        command = [str(PROGRAM), *args, "--format=json"]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True)
        if done.returncode != 0:
            reasons = "\n".join(re.findall(r'"reason": "(.*)"', done.stdout))
            raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr}{reasons}")
        return json.loads(done.stdout)

    def seconds(self, repeats: int, *args: str) -> float:
        """The median wall time of a command."""
        times = []
        for _ in range(repeats):
            start = time.perf_counter()
            subprocess.run([PROGRAM, *args], env=self.env, stdout=DEVNULL, check=True)
            times.append(time.perf_counter() - start)
        return median(times)

    def cases(self, *args: str) -> list[Any]:
        return list(self.mlrace("run", *args)["cases"])

    def warm_caches(self, stacks: str) -> None:
        self.cases(*GRID, "--stack", stacks, "--protocol=classic", "--repeats=1")

    def cached(self, kind: str, label: str) -> Path:
        entries = self.mlrace("cache", "list", kind)
        paths = [Path(entry["path"]) for entry in entries if entry["label"] == label]
        return max(paths, key=lambda path: path.stat().st_mtime)

    def note(self, text: str) -> None:
        print(f"        {text}", flush=True)

    def report(self, text: str, *, holds: bool) -> None:
        self.missed |= not holds
        print(f"  {'holds' if holds else 'MISS '} {text}", flush=True)


def run_tool(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT / "build")
    if done.returncode != 0:
        raise SystemExit(f"{command} failed:\n{done.stderr}")


def install(bench: Bench, name: str, *packages: str) -> Path:
    """An environment for another maker's tool, which lasts as long as the benchmarks."""
    environment, uv = bench.folder / name, ROOT / "build/tools/bin/uv"
    if not environment.exists():
        run_tool(uv, "venv", environment)
        run_tool(uv, "pip", "install", "--python", environment, *packages)
    return environment


def build_against_library(bench: Bench, name: str) -> str:
    """One of the C++ programs of this folder."""
    program, build = bench.folder / name, ROOT / "build"
    flags = [f"-I{build}/include", f"-I{build}/include/mlrace", f"-L{build}/lib"]
    flags += [f"-Wl,-rpath,{build}/lib", "-lmlrace_bundle", "-lmlrace_worker"]
    run_tool("g++", "-std=c++20", "-O2", ROOT / f"benchmarks/{name}.cpp", "-o", program, *flags)
    return str(program)


def load_bundle(folder: Path) -> Any:
    sys.path.append(str(ROOT / "build/python"))
    return importlib.import_module("mlrace").load(folder)


def shape_of(case: Any) -> str:
    return f"{case['batch']}x{case['seq']}"
