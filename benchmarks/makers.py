"""mlrace's figures against those of the makers' own tools."""

import re
import statistics
import subprocess

from bench import MODEL, Bench

PAIRS = 12
CALLS = 20
PRODUCT = """
import timeit, {0} as library
matrix = library.full((3072, 3072), 0.5, dtype=library.float32)
print(2 * 3072**3 / min(timeit.repeat(lambda: matrix @ matrix, number=1, repeat=8)))
"""


def measure_openvino(bench: Bench) -> None:
    """benchmark_app cannot take turns within a race, so their launches alternate."""
    bench.cases(MODEL, "--stack=openvino", "--rounds=1")
    graph = bench.cached("exports", f"{MODEL}, openvino") / "model.xml"
    tool = bench.cached("environments", "openvino") / "bin/benchmark_app"
    ratios = []
    for _ in range(PAIRS):
        (case,) = bench.cases(str(graph), "--protocol=classic", f"--repeats={CALLS}")
        settings = ["-hint=none", "-nstreams=1", f"-nthreads={case['threads']}", "-api=sync"]
        settings += ["-infer_precision=f32", "-shape=[1,128]", f"-niter={CALLS}"]
        report = subprocess.check_output([tool, "-m", graph, *settings], text=True)
        (median,) = re.findall(r"Median: +([\d.]+) ms", report)
        ratios.append(case["results"][0]["latency_ms"]["median"] / float(median))
    report_ratios(bench, ratios, "benchmark_app")


def report_ratios(bench: Bench, ratios: list[float], tool: str) -> None:
    ratios.sort()
    middle = statistics.median(ratios)
    text = f"{middle:.3f} ({ratios[2]:.2f}-{ratios[-3]:.2f}) of {tool}'s time"
    bench.report(text, holds=abs(middle - 1) <= 0.03)


def measure_peak(bench: Bench) -> None:
    bench.cases("tiny-bert", "--stack=torch", "--rounds=1")
    python = bench.cached("environments", "torch") / "bin/python"
    peak = bench.mlrace("doctor")["ceilings"][0]["flop_per_s"]
    for library, blas in (("numpy", "OpenBLAS"), ("torch", "MKL")):
        rate = float(subprocess.check_output([python, "-c", PRODUCT.format(library)]))
        text = f"doctor's {peak / 1e9:.0f} GFLOP/s against {rate / 1e9:.0f} in {blas}"
        bench.report(text, holds=peak >= rate)
