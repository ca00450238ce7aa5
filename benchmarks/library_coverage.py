"""Tunes a model for each image processor, sentence-transformers module and tokenizer class.

Each bundle answers examples that it has not seen, and is compared with the model's own library.
Target: none is silently wrong, and 85% are followed. It writes the table of docs/support.md.

To measure a part anew: python benchmarks/library_coverage.py NAME...
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from bench import PROGRAM, ROOT, Bench, install, run_tool

PAGE = ROOT / "docs/support.md"
HEADER = "| part | kind | bundle |"
FOLLOWED, WRONG = "yes", "WRONG"
KINDS = {"embedding": "module", "reranking": "module", "text-classification": "tokenizer"}
# The library resizes images with torchvision, which rounds otherwise than Pillow.
TOLERANCES = {"images": 0.02, "texts": 1e-3, "pairs": 1e-3}


def measure(bench: Bench, names: tuple[str, ...] = ()) -> None:
    pins = ROOT / "data/environments"
    python = install(
        bench,
        "libraries",
        f"--constraint={pins / 'torch-timm.txt'}",
        f"--requirement={pins / 'sentence-transformers.txt'}",
        *("timm", "sentencepiece", "protobuf", "sacremoses", "rjieba", "pandas"),
    ).joinpath("bin/python")
    folder, script = bench.folder / "parts", ROOT / "benchmarks/library_models.py"
    folder.mkdir()
    run_tool(python, script, "make", folder, *names)
    parts = json.loads((folder / "parts.json").read_text())
    # Nothing is timed, so two may run at once.
    with ThreadPoolExecutor(2) as pool:
        found = pool.map(lambda name: _answers(bench, folder / name, parts[name]), parts)
        answers = dict(zip(parts, found, strict=True))
    if bundled := [name for name in parts if isinstance(answers[name], list)]:
        run_tool(python, script, "ask", folder, *bundled)

    table = _read_table() if names else {}
    for name, part in parts.items():
        outcome = answers[name]
        if name in bundled:
            expected = json.loads((folder / name / "expected.json").read_text())
            agrees = _agree(expected, outcome, TOLERANCES[part["examples"]])
            outcome = FOLLOWED if agrees else WRONG
        table[name] = (KINDS.get(part["task"], "image processor"), outcome)
    _write_table(table)
    outcomes = [outcome for _, outcome in table.values()]
    wrong = [name for name, (_, outcome) in table.items() if outcome == WRONG]
    bench.report(f"silently wrong: {', '.join(wrong) or 'none'}", holds=not wrong)
    followed = outcomes.count(FOLLOWED)
    bench.report(f"{followed} of {len(table)} are followed", holds=followed >= 0.85 * len(table))


def _answers(bench: Bench, folder: Path, part: dict[str, str]) -> list[Any] | str:
    """The bundle's, or why there is no bundle."""

    def mlrace(*args: str | Path) -> subprocess.CompletedProcess[str]:
        own = {"MLRACE_HOME": str(folder / "home"), "MLRACE_LOCK": str(folder / "lock")}
        env = {**bench.env, **own, "OMP_WAIT_POLICY": "passive"}
        return subprocess.run([PROGRAM, *args], cwd=folder, env=env, capture_output=True, text=True)

    if "fault" in part:
        bench.note(f"{folder.name}: {part['fault']}")
        return "not built"
    data = f"--data=../tuning-{part['examples']}.txt"
    flags = ("--stack=onnxruntime", "--threads=1", "--budget=1s", "--format=json")
    tuned = mlrace("tune", "./model", data, *flags, "--output=bundle")
    if tuned.returncode != 0:
        tuning = json.loads(tuned.stdout or "{}")
        reasons = [tuning.get("fault"), *(one["reason"] for one in tuning.get("excluded", ()))]
        reason = next(filter(None, reasons), tuned.stderr.splitlines()[-1])
        bench.note(f"{folder.name}: {reason}")
        is_checked = tuning.get("stages") or "would answer as its library does" in reason
        return "fails its check" if is_checked else "refused"
    answered = mlrace("predict", "bundle", *_later(folder.parent, part["examples"]))
    shutil.rmtree(folder / "bundle")
    return [json.loads(line) for line in answered.stdout.splitlines()]


def _later(folder: Path, examples: str) -> list[str]:
    file = folder / f"later-{examples}.txt"
    return file.read_text().splitlines() if examples == "images" else [str(file)]


def _agree(expected: list[Any], answers: list[Any], tolerance: float) -> bool:
    for (labels, numbers), answer in zip(expected, answers, strict=True):
        found = answer.get("objects", [answer])
        found = sorted(found, key=lambda one: (one.get("label"), one.get("score")))
        own = answer.get("embedding") or [one.get("score", float("nan")) for one in found]
        if labels != [one["label"] for one in found if "label" in one] or len(own) != len(numbers):
            return False
        if not all(abs(one - other) <= tolerance for one, other in zip(own, numbers, strict=True)):
            return False
    return True


def _read_table() -> dict[str, tuple[str, str]]:
    text = PAGE.read_text().partition(HEADER)[2].partition("\n\n")[0]
    return {row[0]: row[1:] for row in re.findall(r"\| `(\w+)` \| (.+) \| (.+) \|", text)}


def _write_table(table: dict[str, tuple[str, str]]) -> None:
    before, _, rest = PAGE.read_text().partition(HEADER)
    rows = (f"| `{name}` | {kind} | {outcome} |" for name, (kind, outcome) in table.items())
    lines = [HEADER, "| --- | --- | --- |", *rows, "", rest.partition("\n\n")[2]]
    PAGE.write_text(before + "\n".join(lines))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Bench(Path(scratch)), tuple(sys.argv[1:]))
