"""Files of results with figures of a test's own choosing, in mlrace's JSON."""

import json


def result(name, ms=10.0, mib=100.0, **more):
    latency = {"median": ms, "low": ms * 0.99, "high": ms * 1.01, "mean": ms}
    return {
        "name": name,
        "stack": name,
        "status": "ok",
        "latency_ms": latency,
        "ratio": {"value": 1.0},
        "peak_rss_mib": mib,
        **more,
    }


def failure(name, status="crashed", reason="it broke"):
    return {"name": name, "stack": name, "status": status, "reason": reason}


def case(*results, model="bert", batch=1, seq=128, **more):
    timed = sorted(
        (one for one in results if one["status"] == "ok"),
        key=lambda one: one["latency_ms"]["median"],
    )
    for one in timed[1:]:
        ratio = one["latency_ms"]["median"] / timed[0]["latency_ms"]["median"]
        one["ratio"] = {"value": ratio, "low": ratio * 0.99, "high": ratio * 1.01}
    kind = ("none", "single", "winner")[min(len(timed), 2)]
    verdict = {"kind": kind, "fastest": [one["name"] for one in timed[:1]]}
    spec = {"model": model, "batch": batch, "seq": seq, "complete": True}
    return {**spec, "verdict": verdict, "results": list(results), **more}


def write_run(mlrace, name, *cases, cpu="Test CPU", **more):
    """Returns the file's name."""
    machine = {"cpu": cpu, "cores": 2, "logical_cpus": 2, "memory_mib": 8192}
    run = {"schema": 1, "run": name, "machine": machine, "cases": list(cases), **more}
    (mlrace.folder / f"{name}.json").write_text(json.dumps(run))
    return f"{name}.json"
