"""Runs each architecture on each stack, and writes the table of docs/support.md.

Target: 90% of them agree on PyTorch and on two other frameworks or runtimes, and none crashes or
wrongly disagrees.

To measure a part anew: python benchmarks/model_coverage.py MODEL,... [STACK,...]
"""

import json
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from bench import PROGRAM, ROOT, Bench

SPEC = tomllib.loads((ROOT / "benchmarks/architectures.toml").read_text())
KINDS = {name: kind for kind, models in SPEC["models"].items() for name in models}
PAGE = ROOT / "docs/support.md"
HEADER = "| architecture | kind |"
# Stacks on one framework count once, and those that run PyTorch's own kernels do not count.
FRAMEWORKS = {
    "PyTorch": ("torch", "torch-script", "torch-compile", "libtorch", "torch-aoti", "keras-torch"),
    "TensorFlow": (
        *("tf-eager", "tf", "tf-xla", "tf-autocluster"),
        *("libtensorflow", "keras-tf", "keras2"),
    ),
    "JAX": ("jax", "torchax", "keras-jax"),
    "ONNX Runtime": ("onnxruntime",),
    "OpenVINO": ("openvino",),
    "ExecuTorch": ("executorch",),
    "llama.cpp": ("llama.cpp",),
}
STACKS = [stack for stacks in FRAMEWORKS.values() for stack in stacks]
AGREES, LACKS = "yes", "-"

Table = dict[str, dict[str, str]]  # By architecture, and then by stack.


def measure(bench: Bench) -> None:
    _measure(bench, list(KINDS), STACKS)


def _measure(bench: Bench, names: list[str], stacks: list[str]) -> None:
    table = _read_table()
    # Nothing is timed, so two may run at once.
    with ThreadPoolExecutor(2) as pool:
        rows = pool.map(lambda name: _row(bench, name, stacks), names)
        for name, row in zip(names, rows, strict=True):
            table.setdefault(name, {}).update(row)
            _write_table(table)
    covered = [name for name, row in table.items() if _is_covered(row)]
    bench.report(
        f"{len(covered)} of {len(table)} agree on PyTorch and two others",
        holds=len(covered) >= 0.9 * len(table),
    )
    failed = [
        f"{name} on {stack}"
        for name, row in table.items()
        for stack, cell in row.items()
        if cell not in _expected(name, stack)
    ]
    bench.report(f"failures: {', '.join(failed) or 'none'}", holds=not failed)


def _expected(name: str, stack: str) -> tuple[str, ...]:
    disagrees = stack in SPEC["disagrees"].get(name, ())
    return ("wrong_output",) if disagrees else (AGREES, LACKS, "close")


def _is_covered(row: dict[str, str]) -> bool:
    agreeing = {name for name in FRAMEWORKS if AGREES in map(row.get, FRAMEWORKS[name])}
    return row.get("torch") == AGREES and len(agreeing - {"PyTorch"}) >= 2


def _row(bench: Bench, name: str, stacks: list[str]) -> dict[str, str]:
    config = _expanded(SPEC["models"][KINDS[name]][name])
    folder = bench.folder / name
    folder.mkdir(exist_ok=True)
    task = "forward"
    if processor := config.pop("processor", None):
        task = "predict"
        (folder / "preprocessor_config.json").write_text(json.dumps(SPEC["processors"][processor]))
    (folder / "config.json").write_text(json.dumps({"model_type": name, **config}))

    offered = {row["name"]: row["tasks"] for row in _mlrace(bench, folder, "stacks")}
    by_task: dict[str, list[str]] = {}
    for stack in stacks:
        own_task = "generate" if stack == "llama.cpp" else task  # It does nothing else.
        if offered[stack].get(own_task, {}).get("supported"):
            by_task.setdefault(own_task, []).append(stack)
    row = dict.fromkeys(stacks, LACKS)
    for own_task, entrants in by_task.items():
        flags = [f"--task={own_task}", f"--stack={','.join(entrants)}", "--batch=2", "--seq=13"]
        flags += [
            "--weights=random",
            "--threads=1",
            "--protocol=classic",
            "--warmup=2",
            "--repeats=2",
        ]
        (case,) = _mlrace(bench, folder, "run", *flags)["cases"]
        for result in case["results"]:
            row[result["name"]] = _cell(result)
            if row[result["name"]] != AGREES:
                bench.note(f"{name} on {result['name']}: {result['status']}, {result['reason']}")
    return row


def _expanded(config: dict[str, Any]) -> dict[str, Any]:
    sizes = {
        key: one for like in config.get("like", ()) for key, one in SPEC["sizes"][like].items()
    }
    own = {key: _expanded(one) if isinstance(one, dict) else one for key, one in config.items()}
    return {key: one for key, one in (sizes | own).items() if key != "like"}


def _mlrace(bench: Bench, model: Path, command: str, *flags: str) -> Any:
    """Unlike Bench.mlrace, it takes a contender's failure for a result."""
    done = subprocess.run(
        [PROGRAM, command, model, *flags, "--format=json"],
        env={**bench.env, "MLRACE_HOME": f"{model}-home", "MLRACE_LOCK": f"{model}.lock"},
        capture_output=True,
        text=True,
    )
    if not done.stdout:
        raise SystemExit(f"mlrace {command} failed on {model.name}:\n{done.stderr}")
    return json.loads(done.stdout)


def _cell(result: Any) -> str:
    word = result["agreement"]["state"] if result["status"] == "ok" else result["status"]
    return str({"match": AGREES, "unsupported": LACKS}.get(word, word))


def _read_table() -> Table:
    lines = PAGE.read_text().partition(HEADER)[2].splitlines()
    header, _, *rows = ([cell.strip(" `") for cell in line.split("|")] for line in lines)
    return {row[1]: dict(zip(header[:-1], row[3:-1], strict=True)) for row in rows}


def _write_table(table: Table) -> None:
    lines = [f"{HEADER} `{'` | `'.join(STACKS)}` |", f"{'| --- ' * (len(STACKS) + 2)}|"]
    for name in filter(table.__contains__, KINDS):
        cells = (table[name].get(stack, "") for stack in STACKS)
        lines.append(f"| `{name}` | {KINDS[name]} | {' | '.join(cells)} |")
    PAGE.write_text(PAGE.read_text().partition(HEADER)[0] + "\n".join(lines) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        models, *chosen = (argument.split(",") for argument in sys.argv[1:])
        _measure(Bench(Path(scratch)), models, chosen[0] if chosen else STACKS)
