"""The recipes' targets on an H100. Each use tunes or races one workload. Repeat it until done.

    python3 benchmarks/gpu_recipes.py FOLDER [FLAG]...

Each FLAG goes to mlrace. One must be --python, since the recipe too needs a PyTorch.
"""

import json
import statistics
import sys
import tomllib
from pathlib import Path
from typing import Any

from bench import ROOT, Bench

UNFINISHED = 3  # The exit status.
SUITE = tomllib.loads((ROOT / "data/suites/keras-2024.toml").read_text())
# No recipe has the seeded classifier, so that workload ends at its hidden state.
STUDY = {
    one["name"]: (
        one["models"],
        f"--task={one['task'].replace('classify', 'forward')}",
        *(f"--{key}={one[key]}" for key in ("batch", "seq", "new-tokens") if key in one),
    )
    for one in SUITE["workload"]
}
WORKLOADS = {"BERT 1x128": ("bert-base-cased", "--batch=1", "--seq=128"), **STUDY}


def _trains(flags: tuple[str, ...]) -> bool:
    return bool({"--task=train", "--task=lora"} & set(flags))


def _tune(bench: Bench, flags: tuple[str, ...], output: Path) -> Any:
    limit = () if _trains(flags) else ("--max-error=0.1",)
    stacks = "--stack=torch,torch-graphs,torch-compile"
    return bench.mlrace("tune", *flags, *limit, stacks, "--budget=8m", f"--output={output}")


def _race(bench: Bench, flags: tuple[str, ...], tuning: Any) -> Any:
    bf16 = "mixed-bf16" if "--task=train" in flags else "bf16"
    recipe = f"recipe={tuning['recipe']}@{tuning['winner']['precision']}"
    stacks = f"--stack={recipe},eager=torch@{bf16},graphs=torch-compile@{bf16}"
    (case,) = bench.cases(*flags, stacks, "--set=graphs:mode=reduce-overhead", "--max-error=0.1")
    return case["results"]


def _conclude(bench: Bench, races: dict[str, Any]) -> int:
    gains = {}
    for name, results in races.items():
        recipe, eager, graphs = (one["ratio"]["value"] for one in results)
        gains[name] = eager / recipe
        bench.report(
            f"{name}: {eager / recipe:.2f}x eager, {graphs / recipe:.2f}x reduce-overhead",
            holds=graphs / recipe >= 0.97,  # A tie.
        )
    mean = statistics.geometric_mean(gains[name] for name in STUDY)
    bench.report(f"{mean:.2f}x eager in bf16 over the study", holds=mean >= 2)
    ms = races["BERT 1x128"][0]["latency_ms"]["median"]
    bench.report(f"BERT at 1x128 takes {ms:.2f} ms", holds=ms <= 0.6)
    mistral = races["Mistral generate, batch 1"][0]
    rate = mistral["decode_tokens_per_s"]
    is_in_bf16 = mistral["precision"] == "bf16"
    bench.report(
        f"Mistral decodes {rate:.0f} tokens a second in {mistral['precision']}",
        holds=rate >= 160 and is_in_bf16,
    )
    return int(bench.missed)


def main(folder: Path, given: list[str]) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    bench, races = Bench(folder), {}
    for name, own in WORKLOADS.items():
        flags = (*own, "--device=cuda", *given)
        tuned, raced = (folder / f"{name}.{part}.json" for part in ("tuning", "race"))
        if not tuned.exists():
            tuned.write_text(json.dumps(_tune(bench, flags, folder / name)))
            return UNFINISHED
        if not raced.exists():
            raced.write_text(json.dumps(_race(bench, flags, json.loads(tuned.read_text()))))
            return UNFINISHED
        races[name] = json.loads(raced.read_text())
    return _conclude(bench, races)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).absolute(), sys.argv[2:]))
