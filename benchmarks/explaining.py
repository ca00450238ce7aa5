"""`mlrace explain`: how much of the time it accounts for, what it finds, and what it costs."""

import random
import time
from pathlib import Path
from typing import Any

from bench import ROOT, Bench

MODELS = (
    "google-bert/bert-base-cased",
    "openai-community/gpt2",
    "google/vit-base-patch16-224",
    "microsoft/resnet-50",
)
STACKS = "--stack=torch,onnxruntime,openvino"
TRIALS = 20


def _timed(bench: Bench, *args: str) -> tuple[Any, float]:
    start = time.monotonic()
    (case,) = bench.mlrace(*args)["cases"]
    return case, time.monotonic() - start


def measure_accounts(bench: Bench) -> None:
    bench.mlrace("doctor")
    for model in MODELS:
        bench.mlrace("explain", model, STACKS, "--rounds=2", "--launches=1")  # Warms the caches.
        _, race_s = _timed(bench, "run", model, STACKS)
        case, explain_s = _timed(bench, "explain", "last")
        for name, covered in case["covered"].items():
            mapped, overhead = case["mapped"][name], case["overhead"][name]
            text = f"{model} on {name}: {covered:.0%} covered, {mapped:.0%} mapped"
            bench.report(f"{text}, {overhead:.0%} overhead", holds=min(covered, mapped) >= 0.9)
        bench.report(
            f"{model}: {explain_s:.0f} s after a race of {race_s:.0f} s", holds=explain_s <= race_s
        )
        bench.missed |= len(case["covered"]) < 3


def _plant(file: Path, fault: str, draw: random.Random) -> str:
    """Writes the model, and gives the path of its faulty module."""
    layer, place = draw.randrange(6), draw.choice(["up", "down"])
    source = (ROOT / "tests/stacks/planted_model.py").read_text()
    file.write_text(f"{source}\nFAULT, LAYER, PLACE = {fault!r}, {layer}, {place!r}\n")
    return f"blocks.{layer}.{place}"


def measure_planted(bench: Bench) -> None:
    """Each trial has one kind of fault, and one of the two runtimes that run an export."""
    found = 0
    for seed in range(TRIALS):
        fault, stack = (
            ("slowdown", "constant")[seed % 2],
            ("onnxruntime", "openvino")[seed // 2 % 2],
        )
        file = bench.folder / f"planted_{seed}.py"
        planted = _plant(file, fault, random.Random(seed))
        flags = (f"--stack=torch,{stack}", f"--seed={seed}", "--rounds=8", "--launches=1")
        (case,) = bench.mlrace("explain", str(file), *flags)["cases"]
        named = case["diverges_at"][stack]
        if fault == "slowdown":
            named = max(case["parts"], key=lambda part: part["ms"][stack] - part["ms"]["torch"])[
                "name"
            ]
        found += named == planted
        if named != planted:
            bench.note(f"a {fault} in {planted} on {stack} was put in {named}")
    bench.report(f"{found} of {TRIALS} planted faults are found", holds=found == TRIALS)
