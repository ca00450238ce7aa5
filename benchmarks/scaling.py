"""Target: ten times the input costs about ten times as much, and so at most 15."""

import json
from collections.abc import Callable
from pathlib import Path

from bench import ROOT, Bench

CONFIG = json.loads((ROOT / "data/presets/tiny-bert.json").read_text())
DRY_RUN = ["run", "--dry-run", "--stack=torch"]


def _workloads(folder: Path, count: int) -> list[str]:
    tables = (f'[[workload]]\nname = "w{index}"\nbatch = {index + 1}\n' for index in range(count))
    (folder / "plan.toml").write_text("".join(tables))
    return [*DRY_RUN, "tiny-bert", f"--plan={folder / 'plan.toml'}"]


def _cases(folder: Path, count: int) -> list[str]:
    (folder / "plan.toml").write_text(f"batch = {[*range(1, count + 1)]}")
    return [*DRY_RUN, "tiny-bert", f"--plan={folder / 'plan.toml'}"]


def _labels(folder: Path, count: int) -> list[str]:
    labels = {index: f"label {index}" for index in range(count)}
    (folder / "config.json").write_text(json.dumps({**CONFIG, "id2label": labels}))
    return [*DRY_RUN, str(folder / "config.json")]


def _figures(folder: Path, count: int) -> list[str]:
    rows = (f"model-{index},0.25\n" for index in range(count))
    (folder / "old.csv").write_text("model,1x8\n" + "".join(rows))
    return ["show", str(folder / "old.csv")]


def _tensors(folder: Path, count: int) -> list[str]:
    tensors = {
        f"layer.{index}": {"dtype": "U8", "shape": [1], "data_offsets": [index, index + 1]}
        for index in range(count)
    }
    header = json.dumps(tensors).encode()
    (folder / "config.json").write_text(json.dumps(CONFIG))
    size = len(header).to_bytes(8, "little")
    (folder / "model.safetensors").write_bytes(size + header + bytes(count))
    return [*DRY_RUN, str(folder)]


INPUTS: list[tuple[str, int, Callable[[Path, int], list[str]]]] = [
    ("workloads in a plan", 500, _workloads),
    ("cases", 5000, _cases),
    ("labels in a config", 1000, _labels),
    ("figures in a CSV", 5000, _figures),
    ("tensors in a header", 5000, _tensors),
]


def measure(bench: Bench) -> None:
    for name, size, write in INPUTS:
        small, large = (bench.seconds(5, *write(bench.folder, n)) for n in (size, 10 * size))
        text = f"{10 * size:,} {name}: {large:.2f} s, {large / small:.1f} times a tenth's"
        bench.report(text, holds=large / small <= 15)
