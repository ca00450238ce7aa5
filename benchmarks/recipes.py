"""How good and how quick the search for a recipe is, and what its result gains in Trainer."""

import itertools
import json
import subprocess
import time
from pathlib import Path

from bench import ROOT, Bench, run_tool

_REVIEWS = ROOT / "examples/reviews.csv"
_MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_COMPILING = ("", "compile=blocks", "compile=whole", "freezing=true")
# Each model's flags, and the values of each technique that applies to it without compiling.
_SEARCHES: dict[str, tuple[tuple[str, ...], list[tuple[str, ...]]]] = {
    "MiniLM, 2 layers": (
        (
            _MINILM,
            "--layers=2",
            f"--data={_REVIEWS}",
            "--batch=16",
        ),
        [("", "tokens=grouped", "tokens=packed"), ("", "attention=eager")],
    ),
    "ResNet, 1 block a stage": (
        ("microsoft/resnet-50", "--weights=random", "--override=depths=[1,1,2,1]", "--batch=2"),
        [("", "layout=channels-last")],
    ),
}


def _with_cold_compile_cache(bench: Bench, name: str) -> Bench:
    cold = Bench(bench.folder)
    cache = bench.folder / name
    cache.mkdir()
    for kind in ("environments", "models", "references"):
        (cache / kind).symlink_to(Path(bench.env["MLRACE_CACHE"], kind))
    cold.env["MLRACE_CACHE"] = str(cache)
    return cold


def _every_combination(cheap: list[tuple[str, ...]]) -> dict[str, list[str]]:
    contenders = {}
    for number, (compiling, *others) in enumerate(itertools.product(_COMPILING, *cheap)):
        if {"tokens=packed", "attention=eager"} <= set(others):
            continue
        # As in the search, texts of mixed lengths compile once.
        dynamic = "shapes=dynamic" if compiling and len(cheap) > 1 else ""
        options = filter(None, (compiling, dynamic, *others))
        stack = f"--stack=c{number}={'torch-compile' if compiling else 'torch'}"
        contenders[f"c{number}"] = [stack, *(f"--set=c{number}:{one}" for one in options)]
    return contenders


def measure_search(bench: Bench) -> None:
    """Both searches start with a cold compile cache, and a third race compares their winners."""
    for number, (name, (flags, cheap)) in enumerate(_SEARCHES.items()):
        bench.cases(*flags, "--stack=torch", "--budget=1s")
        output = bench.folder / f"recipe-{number}"
        began = time.monotonic()
        tuning = _with_cold_compile_cache(bench, f"search-{number}").mlrace(
            "tune", *flags, "--stack=torch,torch-compile", f"--output={output}"
        )
        searched = time.monotonic()
        brute = _with_cold_compile_cache(bench, f"brute-{number}")
        contenders = _every_combination(cheap)
        (case,) = brute.cases(*flags, *itertools.chain(*contenders.values()))
        share = (searched - began) / (time.monotonic() - searched)

        best = contenders[case["verdict"]["fastest"][0]]
        python = bench.cached("environments", "torch") / "bin/python"
        own = (f"--stack=recipe={output}/recipe.py", f"--python=recipe:{python}")
        baseline = f"--baseline={case['verdict']['fastest'][0]}"
        (final,) = brute.cases(*flags, *best, *own, baseline, "--budget=40s")
        ratio = final["results"][1]["vs_baseline"]["value"]
        bench.note(f"{name}: {tuning['winner']['name']}; of {len(contenders)}, {' '.join(best)}")
        bench.report(f"the recipe takes {ratio:.2f} of the best's time", holds=ratio <= 1.05)
        bench.report(
            f"its search takes {searched - began:.0f} s, {share:.2f} of brute force's",
            holds=share <= 0.25,
        )


def measure_trainer(bench: Bench) -> None:
    """The target is for a CPU with bf16."""
    photos = bench.folder / "photos"
    photos.mkdir()
    bench.cases("tiny-bert", "--stack=torch", "--budget=1s")
    python = bench.cached("environments", "torch") / "bin/python"
    run_tool(python, ROOT / "benchmarks/labelled_photos.py", "google/vit-base-patch16-224", photos)
    for model, data in (
        ("google-bert/bert-base-cased", _REVIEWS),
        ("google/vit-base-patch16-224", photos / "photos.csv"),
    ):
        output = bench.folder / model.partition("/")[2]
        flags = ("--task=train", f"--data={data}", "--batch=8", f"--output={output}")
        tuning = bench.mlrace("tune", model, *flags)
        command: list[str | Path] = [
            python,
            ROOT / "benchmarks/two_trainers.py",
            model,
            data,
            output,
        ]
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        gain = json.loads(printed.splitlines()[-1])
        bench.report(
            f"{model}: {tuning['winner']['name']} is {gain:.2f}x as fast as Trainer's defaults",
            holds=gain >= 2,
        )
