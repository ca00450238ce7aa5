"""Targets: --help in under 20 ms; show of 10,000 results in under 1 s, growing linearly."""

import json
import sqlite3
from contextlib import closing

from bench import Bench


def _enlarge(bench: Bench, run: str, cases: int) -> None:
    """Repeats the run's one real case at other batch sizes."""
    with closing(sqlite3.connect(bench.folder / "results.sqlite")) as store, store:
        query = "SELECT plan, outcome FROM runs JOIN cases ON run = id WHERE id = ?"
        plan, outcome = map(json.loads, store.execute(query, [run]).fetchone())
        plan["cases"] = [{**plan["cases"][0], "batch": index + 1} for index in range(cases)]
        store.execute("UPDATE runs SET plan = ? WHERE id = ?", [json.dumps(plan), run])
        rows = [(run, index, json.dumps({**outcome, "batch": index + 1})) for index in range(cases)]
        store.executemany("REPLACE INTO cases VALUES (?, ?, 1, ?)", rows)


def measure(bench: Bench) -> None:
    seconds = bench.seconds(50, "--help")
    bench.report(f"--help: {seconds * 1000:.1f} ms", holds=seconds < 0.02)

    run = bench.mlrace("run", "tiny-bert", "--protocol=classic")
    results_a_case = len(run["cases"][0]["results"])
    times = {}
    for results in (1000, 10_000):
        _enlarge(bench, run["run"], results // results_a_case)
        for name in ("table", "json", "csv", "markdown"):
            times[name, results] = bench.seconds(5, "show", run["run"], "--format", name)
    for name in ("table", "json", "csv", "markdown"):
        small, large = times[name, 1000], times[name, 10_000]
        bench.report(
            f"show as {name}: {large:.2f} s, {large / small:.1f} times that of 1,000 results",
            holds=large < 1 and large / small < 13,
        )
