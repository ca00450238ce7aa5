"""Twenty live races of a stack against itself, half under a CPU hog. Target: one winner at most."""

import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from bench import MODEL, Bench

RACES = 20
RACE = (MODEL, "--seq=32", "--stack=a=onnxruntime,b=onnxruntime")
PROTOCOLS = {"race": (), "classic": ("--protocol=classic", "--repeats=90")}

# On and off, every one to five seconds.
HOG = """
import random, time
while True:
    end = time.monotonic() + random.uniform(1, 5)
    while time.monotonic() < end:
        pass
    time.sleep(random.uniform(1, 5))
"""


@contextmanager
def hog() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", HOG]) as process:
        try:
            yield
        finally:
            process.kill()


def measure(bench: Bench) -> None:
    verdicts: dict[str, Counter[str]] = {protocol: Counter() for protocol in PROTOCOLS}
    for seed in range(RACES):
        with hog() if seed % 2 else nullcontext():
            for protocol, flags in PROTOCOLS.items():
                (case,) = bench.cases(*RACE, *flags, f"--seed={seed}")
                verdicts[protocol][case["verdict"]["kind"]] += 1
    ours, classic = (verdicts[protocol]["winner"] for protocol in PROTOCOLS)
    bench.report(f"{ours} of {RACES}; the classic protocol, {classic}", holds=ours <= 1)
    for protocol, counts in verdicts.items():
        bench.note(f"{protocol}: {dict(counts)}")


def measure_forked(bench: Bench) -> None:
    """The same on PyTorch, whose workers are forks. A small model feels the layout most."""
    verdicts: Counter[str] = Counter()
    for seed in range(RACES):
        with hog() if seed % 2 else nullcontext():
            (case,) = bench.cases(
                "tiny-bert", "--stack=a=torch,b=torch", f"--seed={seed}", "--budget=5s"
            )
        verdicts[case["verdict"]["kind"]] += 1
    bench.report(
        f"{verdicts['winner']} of {RACES}: {dict(verdicts)}", holds=verdicts["winner"] <= 1
    )
