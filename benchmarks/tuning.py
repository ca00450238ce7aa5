"""What tune gains over PyTorch, how long it takes, and how good its choice and its bundle are."""

import itertools
import statistics
import time
from typing import Any

from bench import MODEL, ROOT, Bench, build_against_library

MODELS = ("sentence-transformers/all-MiniLM-L6-v2", MODEL, "google-bert/bert-base-cased")
SHAPES = ((1, 8), (1, 128), (8, 128))
TEXTS = f"--inputs={ROOT / 'benchmarks/texts.txt'}"
MOST_SECONDS = 300


def measure_fp32(bench: Bench) -> None:
    _measure_gain(bench, 1.7)


def measure_reduced(bench: Bench) -> None:
    _measure_gain(bench, 3, "--max-error=0.1")


def _measure_gain(bench: Bench, target: float, *flags: str) -> None:
    bench.mlrace("doctor")
    speedups, times = [], []
    for model, (batch, seq) in itertools.product(MODELS, SHAPES):
        start = time.monotonic()
        tuning = _tune(bench, model, f"--batch={batch}", f"--seq={seq}", TEXTS, *flags)
        times.append(time.monotonic() - start)
        winner = tuning["winner"]
        speedups.append(winner["speedup"]["value"])
        results = tuning["stages"][-1]["case"]["results"]
        shares = {one["name"]: one["roofline_share"] for one in results}
        roofline = [f"{shares[name]:.0%}" for name in (winner["name"], "torch") if shares[name]]
        bench.note(
            f"{model} {batch}x{seq}: {winner['name']}, {_ratio(winner['speedup'])}, error "
            f"{winner['error']:.2g}, {times[-1]:.0f} s; of the roofline: {' and '.join(roofline)}"
        )
    mean = statistics.geometric_mean(speedups)
    bench.report(f"{mean:.2f}x as fast as PyTorch; the target is {target}x", holds=mean >= target)
    bench.report(f"the longest tune took {max(times):.0f} s", holds=max(times) <= MOST_SECONDS)


def measure_choice(bench: Bench) -> None:
    """Races the bundle against every fp32 setting of its runtimes, and the other native ones."""
    model, shape = MODELS[0], ("--batch=1", "--seq=128", TEXTS)
    winner = _tune(bench, model, *shape)["winner"]
    field: dict[str, tuple[str, dict[str, str]]] = {"winner": (winner["stack"], winner["options"])}
    for values in itertools.product(("plain", "fused"), ("all", "basic"), ("true", "false")):
        options = dict(zip(("attention", "optimization", "spinning"), values, strict=True))
        field["ort-" + "-".join(values)] = ("onnxruntime", options)
    field |= {f"ov-{shapes}": ("openvino", {"shapes": shapes}) for shapes in ("static", "dynamic")}
    field |= {f"tf-xla-{xla}": ("libtensorflow", {"xla": xla}) for xla in ("false", "true")}
    field |= {stack: (stack, {}) for stack in ("libtorch", "torch-aoti")}
    field["bundle"] = (
        build_against_library(bench, "bundle_worker"),
        {"folder": str(bench.folder / "bundle")},
    )

    def race(*names: str) -> dict[str, Any]:
        flags = [f"--stack={name}={field[name][0]}" for name in names]
        flags += [f"--set={n}:{key}={value}" for n in names for key, value in field[n][1].items()]
        (case,) = bench.cases(model, *shape, *flags, "--tie=1%", "--budget=40s", "--launches=3")
        return {one["name"]: one["ratio"] for one in case["results"]}

    ratios = race(*(name for name in field if name != "bundle"))
    bench.note(", ".join(f"{name} {ratio['value']:.2f}" for name, ratio in ratios.items()))
    chosen = ratios["winner"]
    bench.report(
        f"{winner['name']} takes {_ratio(chosen)} the best's time", holds=chosen["value"] <= 1.03
    )
    name, gap = max(race("winner", "bundle").items(), key=lambda item: item[1]["value"])
    bench.report(
        f"of bundle and worker, {name} is slower by {_ratio(gap)}", holds=gap["value"] <= 1.03
    )


def _tune(bench: Bench, *args: str) -> Any:
    return bench.mlrace("tune", *args, f"--output={bench.folder / 'bundle'}")


def _ratio(ratio: Any) -> str:
    interval = f" ({ratio['low']:.2f}-{ratio['high']:.2f})" if ratio["low"] else ""
    return f"{ratio['value']:.2f}x{interval}"
