"""Each stack's latency in mlrace against a bare loop, in alternation. Target: within 3%."""

import shlex

from bench import MODEL, ROOT, Bench, shape_of

ENVIRONMENTS = {
    "torch": "torch",
    "torch-script": "torch",
    "torch-compile": "torch",
    "tf-eager": "tensorflow",
    "tf": "tensorflow",
    "tf-xla": "tensorflow",
    "jax": "jax",
    "onnxruntime": "onnxruntime",
}


def measure(bench: Bench) -> None:
    bench.cases(MODEL, "--protocol=classic", "--repeats=1")  # Installs and exports.
    graph = bench.cached(f"{MODEL}, onnx") / "model.onnx"
    worker = ROOT / "benchmarks/bare_worker.py"
    launcher = bench.folder / "bare"
    for stack, environment in ENVIRONMENTS.items():
        # Given as the contender's Python, the launcher takes the place of mlrace's own worker.
        command = [bench.cached(environment) / "bin/python", worker, stack, graph]
        launcher.write_text(f"#!/bin/sh\nexec {shlex.join(map(str, command))}\n")
        launcher.chmod(0o755)
        args = (f"--stack={stack},bare={worker}", f"--python=bare:{launcher}", "--budget=20s")
        for case in bench.cases(MODEL, "--seq=8,128", *args):
            ours, bare = case["results"]
            value, low, high = (ours["ratio"][key] for key in ("value", "low", "high"))
            if case["verdict"]["fastest"][0] == stack:
                value, low, high = (1 / bare["ratio"][key] for key in ("value", "high", "low"))
            bench.report(
                f"{stack} {shape_of(case)}: {value:.3f} ({low:.3f}-{high:.3f}) of the bare loop's"
                f" {bare['latency_ms']['median']:.1f} ms, over {case['rounds']} rounds",
                holds=abs(value - 1) <= 0.03,
            )
