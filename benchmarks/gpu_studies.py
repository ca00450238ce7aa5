"""The two studies' targets on an H100, ten minutes at a time. Repeat it until it is done.

    python3 benchmarks/gpu_studies.py FOLDER [FLAG]...

FOLDER keeps the runs and the time spent so far. Each FLAG, such as a --python, goes to mlrace.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

PROGRAM = Path(__file__).resolve().parents[1] / "build/bin/mlrace"
SLICE_SECONDS = 560
UNFINISHED = 3  # The exit status.
GRID = ("bert-base-cased", "--stack=torch,torch-script,jax")
RUNS = {
    "warming": (*GRID, "--batch=1", "--seq=8"),
    "one shape": (*GRID, "--batch=1", "--seq=8"),
    "grid": (*GRID, "--batch=1,2,4,8", "--seq=8,64,128"),
    "suite": ("--suite=keras-2024", "--stack=torch,torch-compile,keras-jax"),
}


def _mlrace(home: Path, *args: str, seconds: float | None = None) -> tuple[int, str]:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mlrace"
    env = {"MLRACE_CACHE": str(cache), **os.environ, "MLRACE_HOME": str(home)}
    with subprocess.Popen([PROGRAM, *args], env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            printed = process.communicate(timeout=seconds)[0]
        except subprocess.TimeoutExpired:
            process.send_signal(signal.SIGINT)
            printed = process.communicate()[0]
    return process.returncode, printed


def _go_on(home: Path, flags: tuple[str, ...], seconds: float) -> bool:
    """Whether the run has ended. One that is stopped in its set-up starts anew, from the cache."""
    has_begun = json.loads(_mlrace(home, "list", "--format=json")[1])
    command = ("resume", "last") if has_begun else ("run", *flags)
    status, _ = _mlrace(home, *command, seconds=seconds)
    if status == 2:
        sys.exit("mlrace has refused these flags")
    return status != 130


def _cases(home: Path) -> list[Any]:
    return list(json.loads(_mlrace(home, "show", "last", "--format=json")[1])["cases"])


def _conclude(folder: Path, spent: dict[str, float]) -> int:
    _, *further = _cases(folder / "grid")
    first_calls = sum(one["first_call_ms"] or 0 for case in further for one in case["results"])
    each = (spent["grid"] - spent["one shape"] - first_calls / 1000) / len(further)
    failed = [
        f"{case['workload']}, {one['name']}: {one['reason']}"
        for case in (*further, *_cases(folder / "suite"))
        for one in case["results"]
        if one["status"] != "ok"
    ]

    print(_mlrace(folder / "suite", "show", "last")[1], *failed, sep="\n")
    print(f"Done. A further shape takes {each:.1f} s beyond its first calls; the target is 3.")
    print(f"The Keras suite takes {spent['suite'] / 60:.0f} minutes; the target is 60.")
    return int(bool(failed) or each > 3 or spent["suite"] > 3600)


def main(folder: Path, flags: list[str]) -> int:
    if not any(flag.startswith("--device") for flag in flags):
        flags.append("--device=cuda")
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / "progress.json"
    progress = json.loads(file.read_text()) if file.exists() else {"spent": {}, "done": []}
    end = time.monotonic() + SLICE_SECONDS

    for name in [name for name in RUNS if name not in progress["done"]]:
        start = time.monotonic()
        has_ended = _go_on(folder / name, (*RUNS[name], *flags), max(1, end - start))
        progress["spent"][name] = progress["spent"].get(name, 0) + time.monotonic() - start
        progress["done"] += [name] if has_ended else []
        file.write_text(json.dumps(progress))
        if not has_ended:
            print(f"Stopped in '{name}'. Run the same command again to go on.")
            return UNFINISHED
    return _conclude(folder, progress["spent"])


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
