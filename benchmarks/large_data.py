"""A race on ten times the examples. Target: at most 12 times the time, and flat memory."""

import itertools
import os
import subprocess
import time

from bench import PROGRAM, ROOT, Bench

CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
# One layer, so that what mlrace does for each example is not lost in the model's own time.
RACE = ("run", CLASSIFIER, "--layers=1", "--batch=16", "--stack=torch,onnxruntime", "--rounds=1")
FEW = 2_000


def _seconds_and_mib(bench: Bench, examples: int) -> tuple[float, float]:
    """The memory is the peak of the largest process, be it mlrace or a worker."""
    header, *rows = (ROOT / "examples/reviews.csv").read_text().splitlines(keepends=True)
    data = bench.folder / "data.csv"
    data.write_text(header + "".join(itertools.islice(itertools.cycle(rows), examples)))
    start = time.perf_counter()
    process = subprocess.Popen(
        [PROGRAM, *RACE, f"--data={data}"], env=bench.env, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"the race on {examples} examples failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def measure(bench: Bench) -> None:
    _seconds_and_mib(bench, 100)  # Fills the caches.
    few, few_mib = _seconds_and_mib(bench, FEW)
    many, many_mib = _seconds_and_mib(bench, 10 * FEW)
    bench.report(f"{many:.0f} s against {few:.0f} s: {many / few:.1f}", holds=many <= 12 * few)
    bench.report(f"{many_mib:.0f} MiB against {few_mib:.0f} MiB", holds=many_mib <= 1.1 * few_mib)
