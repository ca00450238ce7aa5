"""Runs clang-tidy on files in batches, so that the headers they share are parsed once a batch.

A batch is its files' texts joined, not included, since some checks look only at the main file. It
is only a fast way to find that nothing is wrong: if it has a fault, which may be just a name that
two files both define, its files are checked one by one, and that is what counts.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import PIPE, STDOUT

LARGEST_BATCH = 16
# readability-duplicate-include forgets the includes so far when a macro is undefined.
BETWEEN_FILES = "\n#undef MLRACE_NEXT_FILE\n"
IMPORTED_NAME = re.compile(r"^ *(?:using [\w:]*::(\w+);|namespace (\w+) =)", re.MULTILINE)


def text_of(file: Path) -> str:
    return file.read_text(encoding="utf-8")


def must_be_alone(file: Path) -> bool:
    """Whether it would change the files after it, or they could hide a fault of its own."""
    text = text_of(file)
    if re.search(r"^(#define|int main\()", text, re.MULTILINE):
        return True
    code = re.sub(r"//.*", "", text)
    names = (used or alias for used, alias in IMPORTED_NAME.findall(code))
    return any(len(re.findall(rf"\b{name}\b", code)) == 1 for name in names)


def batches_of(files: list[Path], build: Path) -> list[list[Path]]:
    """Files go together if they are in one folder and are compiled alike."""
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_bytes()):
        words = shlex.split(entry["command"])
        flags[Path(entry["file"]).resolve()] = tuple(words[: words.index("-o")])

    groups = defaultdict(list)
    for file in files:
        is_alone = file not in flags or must_be_alone(file)
        groups[file if is_alone else (file.parent, flags[file])].append(file)
    batches = [
        group[start : start + LARGEST_BATCH]
        for group in groups.values()
        for start in range(0, len(group), LARGEST_BATCH)
    ]
    return sorted(batches, key=len, reverse=True)  # So that no core is left with a long one.


@dataclass
class ClangTidy:
    program: str
    build: Path
    printed: set[str] = field(default_factory=set)  # A header's fault comes with each of its users.

    def passes(self, file: Path) -> bool:
        done = self._run(file)
        if done.returncode != 0 and done.stdout not in self.printed:
            self.printed.add(done.stdout)
            print(done.stdout, end="", flush=True)
        return done.returncode == 0

    def passes_together(self, batch: list[Path]) -> bool:
        """The joined text stands in for the first file, and so gets its flags and its checks."""
        with tempfile.TemporaryDirectory() as folder:
            joined, overlay = Path(folder, "joined.cpp"), Path(folder, "overlay.json")
            joined.write_text(BETWEEN_FILES.join(map(text_of, batch)), encoding="utf-8")
            entry = {"type": "file", "name": str(batch[0]), "external-contents": str(joined)}
            layout = {"version": 0, "use-external-names": False, "roots": [entry]}
            overlay.write_text(json.dumps(layout))
            done = self._run(batch[0], f"--vfsoverlay={overlay}")
        if done.returncode != 0:
            cause = next(iter(re.findall(r"error: (.*)", done.stdout)), "no reason given")
            where = os.path.relpath(batch[0].parent)
            print(f"Checking {len(batch)} files of {where} one by one: {cause}", flush=True)
        return done.returncode == 0

    def _run(self, file: Path, *options: str) -> subprocess.CompletedProcess[str]:
        command = [self.program, "-p", str(self.build), "--quiet", *options, str(file)]
        return subprocess.run(command, stdout=PIPE, stderr=STDOUT, text=True, errors="replace")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", required=True, help="clang-tidy")
    parser.add_argument("--build", required=True, type=Path, help="has compile_commands.json")
    parser.add_argument("--each", action="store_true", help="make no batches")
    parser.add_argument("files", nargs="+", type=Path)
    options = parser.parse_args()
    tidy = ClangTidy(options.program, options.build)
    files = [file.resolve() for file in options.files]
    batches = [] if options.each else [one for one in batches_of(files, tidy.build) if len(one) > 1]

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outcomes = zip(batches, pool.map(tidy.passes_together, batches))
        cleared = {file for batch, passed in outcomes if passed for file in batch}
        rest = [file for file in files if file not in cleared]
        failed = [file for file, passed in zip(rest, pool.map(tidy.passes, rest)) if not passed]

    if failed:
        sys.exit(f"clang-tidy found faults in {', '.join(map(os.path.relpath, failed))}")
    print(f"clang-tidy found no fault in {len(files)} files, {len(rest)} of them checked alone")


if __name__ == "__main__":
    main()
