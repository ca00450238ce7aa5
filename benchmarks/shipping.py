"""Bundles of whole models against their libraries and their peers, from raw input to answer.

To measure a part: python benchmarks/shipping.py NAME,... [BATCH,...]
"""

import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import shipping_data
from bench import PROGRAM, ROOT, Bench, run_tool

RIVALS = ROOT / "build/optimum"
PACKAGES = (
    *("optimum-onnx[onnxruntime]==0.1.0", "optimum-intel[openvino]==1.27.0", "fastembed==0.7.4"),
    *("sentence-transformers==5.7.0", "transformers==4.57.6", "datasets", "pillow"),
    "torch<2.16",  # optimum-intel needs torch.jit.trace.
)
PHOTOS = RIVALS / "photos/photos.csv"


class Workload(NamedTuple):
    model: str
    task: str
    form: Callable[[Any], Any] | None  # Of its texts. Without one, it takes the photos.
    limit: float  # About the least that its examples can show.
    peers_sort: bool = False

    def target(self, batch: int, level: str) -> float:
        """Against the fastest peer."""
        if not self.form:
            return 1.3
        return 1.5 if batch == 1 else 1.4 if level == "fp32" and self.peers_sort else 2

    def count_timed(self, batch: int) -> int:
        alone, together = (16, 64) if self.form else (2, 16)
        return alone if batch == 1 else together


SST_2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
MINILM, RERANKER = "sentence-transformers/all-MiniLM-L6-v2", "cross-encoder/ms-marco-MiniLM-L6-v2"
WORKLOADS = {
    "classifier": Workload(SST_2, "text-classification", shipping_data.labelled, 0.02),
    "embedder": Workload(MINILM, "feature-extraction", shipping_data.labelled, 0.02, True),
    "reranker": Workload(RERANKER, "text-ranking", shipping_data.with_queries, 0.02, True),
    "tagger": Workload(
        "dslim/bert-base-NER", "token-classification", shipping_data.with_names, 0.05
    ),
    "resnet": Workload("microsoft/resnet-50", "image-classification", None, 0.15),
    "vit": Workload("google/vit-base-patch16-224", "image-classification", None, 0.15),
}
TARGETS_AGAINST_PIPELINE = {"fp32": 3.5, "reduced": 10}

Figures = dict[str, list[float]]  # By name, with one for each case.


def measure(bench: Bench) -> None:
    _measure(bench, list(WORKLOADS), [1, 16])


def _measure(bench: Bench, names: list[str], batches: list[int]) -> None:
    figures: Figures = defaultdict(list)
    for name in names:
        prepare_rivals(name)
        for batch in batches:
            bench.note(f"{name}, batch {batch}")
            _tune(bench, name, batch, "fp32", "--limit=32", figures)
            _tune(bench, name, batch, "reduced", f"--max-drop={WORKLOADS[name].limit:.0%}", figures)
            _race(bench, name, batch, figures)
    for level, target in TARGETS_AGAINST_PIPELINE.items():
        gain = geometric_mean(figures[level])
        bench.report(f"{level}: {gain:.2f}x as fast as the pipeline", holds=gain >= target)
    least, load = min(figures["peers"]), max(figures["load"])
    bench.report(f"the least gain over a peer is {least:.2f}x", holds=least >= 1.05)
    bench.report(f"the longest load takes {load:.2f} s", holds=load <= 1)


def data_of(name: str, use: str) -> Path:
    return RIVALS / name / f"{use}.csv" if WORKLOADS[name].form else PHOTOS


def prepare_rivals(name: str) -> None:
    model, task, form, *_ = WORKLOADS[name]
    if not PHOTOS.exists():
        _install_rivals()
    (RIVALS / name).mkdir(exist_ok=True)
    if form:  # No text is both tuned on and timed.
        shipping_data.write(form, ROOT / "examples/more-reviews.csv", data_of(name, "tuned"))
        shipping_data.write(form, ROOT / "examples/reviews.csv", data_of(name, "timed"))
    if not (RIVALS / name / "drops.json").exists():
        script = ROOT / "benchmarks/rival_ways.py"
        run_tool(RIVALS / "bin/python", script, task, model, data_of(name, "tuned"), RIVALS / name)


def _install_rivals() -> None:
    uv = ROOT / "build/tools/bin/uv"
    run_tool(uv, "venv", "--clear", "--no-project", RIVALS)
    (RIVALS / "excludes.txt").write_text("openvino-telemetry")
    run_tool(
        uv, "pip", "install", f"--python={RIVALS}", f"--excludes={RIVALS}/excludes.txt", *PACKAGES
    )
    PHOTOS.parent.mkdir()
    script = ROOT / "benchmarks/labelled_photos.py"
    run_tool(RIVALS / "bin/python", script, WORKLOADS["resnet"].model, PHOTOS.parent)


def _tune(bench: Bench, name: str, batch: int, level: str, flag: str, figures: Figures) -> None:
    bundle = bench.folder / level
    case = (WORKLOADS[name].model, f"--data={data_of(name, 'tuned')}", f"--batch={batch}")
    start = time.monotonic()
    tuning = bench.mlrace("tune", *case, flag, "--budget=30s", f"--output={bundle}")
    tuned = time.monotonic()
    subprocess.run([PROGRAM, "predict", bundle], input=b"", check=True)
    figures["load"].append(time.monotonic() - tuned)
    bench.note(
        f"  {tuning['winner']['name']}: drop {tuning['check']['quality']['drop']:.1%}, tune"
        f" {tuned - start:.0f} s, load {figures['load'][-1]:.2f} s"
    )


def _race(bench: Bench, name: str, batch: int, figures: Figures) -> None:
    workload = WORKLOADS[name]
    drops = json.loads((RIVALS / name / "drops.json").read_text())
    exact = ["pipeline", "onnx", "intel", *(["fastembed"] if "fastembed-int8" in drops else [])]
    # A peer's drop need only be within the limit, where a bundle's must be shown to be.
    within = [way for way, drop in drops.items() if drop <= workload.limit]
    peers = {"fp32": exact, "reduced": exact + within}
    field: dict[str, dict[str, Any]] = {level: {"bundle": bench.folder / level} for level in peers}
    field |= {
        way: {"way": way, "model": workload.model, "exports": RIVALS / name}
        for way in peers["reduced"]
    }
    shared = {
        "task": workload.task,
        "data": data_of(name, "timed"),
        "examples": workload.count_timed(batch),
    }
    flags = [f"--batch={batch}", "--rounds=6"]
    for contender, own in field.items():
        python = sys.executable if contender in peers else RIVALS / "bin/python"
        flags += [f"--stack={contender}={ROOT}/benchmarks/raw_answers.py"]
        flags += [f"--python={contender}:{python}"]
        flags += [f"--set={contender}:{key}={value}" for key, value in (own | shared).items()]
    (case,) = bench.cases(*flags)
    times = {one["name"]: one["ratio"]["value"] for one in case["results"]}
    speeds = (f"{way} {times['pipeline'] / own:.2f}x" for way, own in times.items())
    bench.note(f"  against the pipeline: {', '.join(speeds)}")
    for level, ways in peers.items():
        best = min(ways, key=times.__getitem__)
        gain = times[best] / times[level]
        figures[level].append(times["pipeline"] / times[level])
        figures["peers"].append(gain)
        bench.report(f"  {level}: {gain:.2f}x {best}", holds=gain >= workload.target(batch, level))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        chosen, *sizes = (argument.split(",") for argument in sys.argv[1:])
        _measure(Bench(Path(scratch)), chosen, list(map(int, sizes[0])) if sizes else [1, 16])
