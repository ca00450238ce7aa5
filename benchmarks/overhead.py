"""Each stack's latency in mlrace against a bare loop, in alternation. Target: within 3%."""

import shlex

from bench import MODEL, ROOT, Bench, shape_of

DECODER = "distilbert/distilgpt2"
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
KERAS_ENVIRONMENTS = {"keras-jax": "jax", "keras-tf": "tensorflow", "keras-torch": "torch"}


def measure(bench: Bench) -> None:
    bench.cases(MODEL, "--protocol=classic", "--repeats=1")  # Installs and exports.
    graph = bench.cached("exports", f"{MODEL}, onnx, forward") / "model.onnx"
    for stack in ENVIRONMENTS:
        _race(bench, stack, (MODEL, "--seq=8,128", "--budget=20s"), str(graph))


def measure_tasks(bench: Bench) -> None:
    bench.cases(MODEL, "--protocol=classic", "--repeats=1")
    for stack in ("torch", "tf", "jax"):
        _race(bench, stack, (MODEL, "--task=train", "--seq=32", "--budget=30s"))
        _race(
            bench,
            stack,
            (DECODER, "--task=generate", "--seq=16", "--new-tokens=16", "--budget=30s"),
        )


def measure_keras(bench: Bench) -> None:
    for stack in KERAS_ENVIRONMENTS:
        bench.cases(MODEL, f"--stack={stack}", "--protocol=classic", "--repeats=1")
        _race(bench, stack, (MODEL, "--seq=8,128", "--budget=20s"))
        _race(bench, stack, (MODEL, "--task=train", "--seq=32", "--budget=30s"))


def _race(bench: Bench, stack: str, arguments: tuple[str, ...], graph: str = "") -> None:
    worker = ROOT / "benchmarks/bare_worker.py"
    # Given as the contender's Python, the launcher takes the place of mlrace's own worker.
    launcher = bench.folder / "bare"
    command = [
        bench.cached("environments", (ENVIRONMENTS | KERAS_ENVIRONMENTS)[stack]) / "bin/python",
        worker,
        stack,
        graph,
    ]
    launcher.write_text(f"#!/bin/sh\nexec {shlex.join(map(str, command))}\n")
    launcher.chmod(0o755)
    for case in bench.cases(
        *arguments, f"--stack={stack},bare={worker}", f"--python=bare:{launcher}"
    ):
        ours, bare = case["results"]
        value, low, high = (ours["ratio"][key] for key in ("value", "low", "high"))
        if case["verdict"]["fastest"][0] == stack:
            value, low, high = (1 / bare["ratio"][key] for key in ("value", "high", "low"))
        bench.report(
            f"{stack} {case['task']} {shape_of(case)}: {value:.3f} ({low:.3f}-{high:.3f}) of the"
            f" bare loop's {bare['latency_ms']['median']:.1f} ms, over {case['rounds']} rounds",
            holds=abs(value - 1) <= 0.03,
        )
