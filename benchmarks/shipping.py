"""Bundles of whole models against transformers and optimum, from raw input to answer.

To measure a part: python benchmarks/shipping.py NAME,... [BATCH,...]
"""

import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

from bench import PROGRAM, ROOT, Bench, run_tool
from tuning import MOST_SECONDS, build_bundle_worker

RIVALS = ROOT / "build/optimum"
PACKAGES = (
    *("optimum-onnx[onnxruntime]==0.1.0", "optimum-intel[openvino]==1.27.0"),
    *("sentence-transformers==5.7.0", "transformers==4.57.6", "datasets", "pillow"),
    "torch<2.16",  # optimum-intel needs torch.jit.trace.
)
REVIEWS, PHOTOS = ROOT / "examples/reviews.csv", RIVALS / "photos/photos.csv"


class Workload(NamedTuple):
    model: str
    task: str
    data: Path
    alone: int  # Examples in a timed step at a batch of 1.
    batched: int  # And at a larger one. Padding differs among batches of texts, so all are timed.


class Level(NamedTuple):
    flags: tuple[str, ...]
    target: float  # Against the pipeline.
    optimum: tuple[str, ...]  # Its ways at this precision.


WORKLOADS = {
    "sst-2": Workload(
        "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
        "text-classification",
        REVIEWS,
        16,
        96,
    ),
    "minilm": Workload(
        "sentence-transformers/all-MiniLM-L6-v2", "feature-extraction", REVIEWS, 32, 96
    ),
    "resnet": Workload("microsoft/resnet-50", "image-classification", PHOTOS, 4, 16),
}
LEVELS = {
    "fp32": Level((), 3, ("onnx", "intel")),
    # About what a hundred examples can show. The rivals are held to no limit at all.
    "reduced": Level(("--max-drop=15%",), 6, ("onnx-int8", "intel-int8", "intel-weights")),
}
TARGET_AGAINST_OPTIMUM = 1.25

Figures = dict[str, list[float]]  # By name, with one for each case.


def measure(bench: Bench) -> None:
    _measure(bench, list(WORKLOADS), [1, 16])


def _measure(bench: Bench, names: list[str], batches: list[int]) -> None:
    _install_rivals()
    bench.note(bench.mlrace("doctor")["machine"]["cpu"])
    worker = build_bundle_worker(bench)
    figures: Figures = defaultdict(list)
    for name in names:
        _export_for_rivals(name)
        for batch in batches:
            bench.note(f"{name}, batch {batch}")
            for level in LEVELS:
                _tune(bench, WORKLOADS[name], batch, level, worker, figures)
            _race(bench, name, batch, figures)
    for name, (_, target, _) in LEVELS.items():
        gain = geometric_mean(figures[f"{name} pipeline"])
        bench.report(f"{name}: {gain:.2f}x as fast as the pipeline", holds=gain >= target)
        gains = figures[f"{name} optimum"]
        gain, least = geometric_mean(gains), min(gains)
        bench.report(
            f"{name}: {gain:.2f}x as fast as optimum, and {least:.2f}x at worst",
            holds=gain >= TARGET_AGAINST_OPTIMUM and least >= 1,
        )
    gap, load, tune = geometric_mean(figures["gap"]), max(figures["load"]), max(figures["tune"])
    bench.report(f"a bundle's graph takes {gap:.3f} of its worker's time", holds=gap <= 1.03)
    bench.report(f"the longest load takes {load:.2f} s", holds=load <= 1)
    bench.report(f"the longest tune takes {tune:.0f} s", holds=tune <= MOST_SECONDS)


def _install_rivals() -> None:
    if PHOTOS.exists():
        return
    uv = ROOT / "build/tools/bin/uv"
    run_tool(uv, "venv", "--clear", "--no-project", RIVALS)
    (RIVALS / "excludes.txt").write_text("openvino-telemetry")
    run_tool(
        uv, "pip", "install", f"--python={RIVALS}", f"--excludes={RIVALS}/excludes.txt", *PACKAGES
    )
    PHOTOS.parent.mkdir()
    script = ROOT / "benchmarks/labelled_photos.py"
    run_tool(RIVALS / "bin/python", script, WORKLOADS["resnet"].model, PHOTOS.parent)


def _export_for_rivals(name: str) -> None:
    model, task, data, *_ = WORKLOADS[name]
    if not (RIVALS / name / "intel-int8").exists():
        script = ROOT / "benchmarks/rival_ways.py"
        run_tool(RIVALS / "bin/python", script, task, model, data, RIVALS / name)


def _tune(
    bench: Bench, workload: Workload, batch: int, level: str, worker: str, figures: Figures
) -> None:
    bundle = bench.folder / level
    case = (workload.model, f"--data={workload.data}", f"--batch={batch}")
    start = time.monotonic()
    tuning = bench.mlrace("tune", *case, *LEVELS[level].flags, f"--output={bundle}")
    figures["tune"].append(time.monotonic() - start)
    start = time.monotonic()
    subprocess.run([PROGRAM, "predict", bundle], input=b"", check=True)
    figures["load"].append(time.monotonic() - start)

    winner = tuning["winner"]
    flags = [f"--stack=winner={winner['stack']},bundle={worker}", f"--set=bundle:folder={bundle}"]
    flags += [f"--set=winner:{key}={value}" for key, value in winner["options"].items()]
    flags += [f"--precision={winner['precision']}", f"--threads={winner['threads']}"]
    ratios = _ratios(bench, *case, *flags, "--max-drop=100%", "--rounds=12")
    figures["gap"].append(ratios["bundle"] / ratios["winner"])
    bench.note(
        f"  {tuning['sentence']} Drop {tuning['check']['quality']['drop']:.1%}, tune"
        f" {figures['tune'][-1]:.0f} s, load {figures['load'][-1]:.2f} s,"
        f" {figures['gap'][-1]:.3f} of the worker's time."
    )


def _race(bench: Bench, name: str, batch: int, figures: Figures) -> None:
    model, task, data, alone, batched = WORKLOADS[name]
    ways = ["pipeline", *(way for level in LEVELS.values() for way in level.optimum)]
    field: dict[str, dict[str, Any]] = {level: {"bundle": bench.folder / level} for level in LEVELS}
    field |= {
        way: {"way": way, "task": task, "model": model, "exports": RIVALS / name} for way in ways
    }
    flags = [f"--batch={batch}", "--rounds=12"]
    for contender, own in field.items():
        python = sys.executable if contender in LEVELS else RIVALS / "bin/python"
        flags += [f"--stack={contender}={ROOT}/benchmarks/raw_answers.py"]
        flags += [f"--python={contender}:{python}"]
        options = {**own, "data": data, "examples": alone if batch == 1 else batched}
        flags += [f"--set={contender}:{key}={value}" for key, value in options.items()]
    ratios = _ratios(bench, *flags)
    for level, (_, _, optimum) in LEVELS.items():
        figures[f"{level} pipeline"].append(ratios["pipeline"] / ratios[level])
        figures[f"{level} optimum"].append(min(ratios[way] for way in optimum) / ratios[level])
    speeds = (f"{way} {ratios['pipeline'] / ratio:.2f}x" for way, ratio in ratios.items())
    bench.note(f"  against the pipeline: {', '.join(speeds)}")


def _ratios(bench: Bench, *args: str) -> dict[str, float]:
    (case,) = bench.cases(*args)
    return {one["name"]: one["ratio"]["value"] for one in case["results"]}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        chosen, *sizes = (argument.split(",") for argument in sys.argv[1:])
        _measure(Bench(Path(scratch)), chosen, list(map(int, sizes[0])) if sizes else [1, 16])
