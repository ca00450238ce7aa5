"""Seconds spent timing a grid, against 30 x 3 calls a cell. Target: at most an eighth.

The 90 calls are made in three passes on fresh launches, and serve as the long reference run too.
"""

from statistics import median
from typing import Any

from bench import GRID, Bench, shape_of

STACKS = "torch,tf,jax,onnxruntime"
CLEAR_LEAD = 1.15


def measure(bench: Bench) -> None:
    def classic_pass() -> list[dict[str, Any]]:
        return bench.cases(*GRID, "--stack", STACKS, "--protocol=classic", "--repeats=30")

    passes = [classic_pass()]
    race = bench.cases(*GRID, "--stack", STACKS)
    passes += [classic_pass(), classic_pass()]

    ours = sum(case["timing_s"] for case in race)
    classic = sum(case["timing_s"] for cases in passes for case in cases)
    bench.report(
        f"{ours:.0f} s against {classic:.0f} s: {ours / classic:.2f}", holds=ours <= classic / 8
    )

    for case, *references in zip(race, *passes, strict=True):
        times = sorted(
            (median(result["latency_ms"]["median"] for result in results), results[0]["name"])
            for results in zip(*(reference["results"] for reference in references), strict=True)
        )
        (best, leader), (second, _) = times[:2]
        verdict = case["verdict"]
        named = verdict["kind"] == "winner" and verdict["fastest"] == [leader]
        text = (
            f"{shape_of(case)}: {leader} leads the reference by {second / best - 1:.0%};"
            f" {verdict['kind']} ({', '.join(verdict['fastest'])}) in {case['timing_s']:.1f} s"
        )
        if second / best >= CLEAR_LEAD:
            bench.report(text, holds=named)
        else:
            bench.note(text)
