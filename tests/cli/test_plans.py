"""Plan files, dry runs and the legacy command, as far as they need no framework."""

import csv
import json

from harness import statuses

PLAN = """
title = "Naps"
stack = ["quick=quick.py", "slow=slow.py"]
output = "out.json"
rounds = 12
launches = 1

[[workload]]
name = "short"
batch = 4
small.batch = 2
published = { quick = 1, slow = 5 }

[[workload]]
name = "fit"
task = "train"

[[question]]
kind = "gain"
title = "Is less sleep faster?"
of = "quick"
over = "slow"
"""


def write_plan(mlrace, text=PLAN):
    mlrace.sleeper("quick", 3)
    mlrace.sleeper("slow", 30)
    (mlrace.folder / "plan.toml").write_bytes(text.encode())
    return "--plan=plan.toml"


def test_plan_runs_its_workloads_and_its_summary_is_stored(mlrace):
    table = mlrace("run", write_plan(mlrace), "--scale=small").stdout
    assert "short: batch 2 x seq 128, forward" in table
    assert "fit: batch 1 x seq 128, train" in table
    assert "cut-down models" in table
    run = json.loads((mlrace.folder / "out.json").read_text())
    assert [(case["workload"], case["scale"]) for case in run["cases"]] == [
        ("short", "small"),
        ("fit", "small"),
    ]
    assert all(case["rounds"] <= 12 for case in run["cases"])
    short = run["summary"][0]["findings"][0]
    assert (short["subject"], round(short["published"], 6)) == ("short", 5)
    assert 1 < short["low"] <= short["value"] <= short["high"]

    (mlrace.folder / "plan.toml").unlink()
    assert mlrace.json("show", "last")["summary"] == run["summary"]
    rows = list(csv.DictReader(mlrace("show", "last", "--format=csv").stdout.splitlines()))
    assert {row["scale"] for row in rows} == {"small"}


def test_plan_saved_on_windows_is_narrowed_by_flags(mlrace):
    plan = write_plan(mlrace, "\ufeff" + PLAN.replace("\n", "\r\n"))
    case = mlrace.case(plan, "--task=train", "--stack=quick", "--batch=3", "--output=-")
    assert (case["workload"], case["batch"], statuses(case)) == ("fit", 3, {"quick": "ok"})


def test_dry_run_installs_and_stores_nothing_and_says_what_will_not_fit(mlrace):
    mlrace.env["MLRACE_UV"] = "/bin/false"
    flags = ("run", "--suite=keras-2024", "--dry-run", "--memory-limit=8G")
    preview = mlrace.json(*flags)
    outlooks = {case["workload"]: case["outlook"] for case in preview["cases"]}
    assert outlooks["Gemma generate"] == outlooks["SAM fit"] == "will not fit"
    assert {entry["name"] for entry in preview["downloads"]} == {
        "torch",
        "tensorflow",
        "jax",
        "keras2",
    }
    small = mlrace.json(*flags, "--scale=small")["cases"]
    assert {case["outlook"] for case in small} == {"fits"}
    assert not (mlrace.home / "results.sqlite").exists()

    table = mlrace("run", "--suite=transformers-2019", "--dry-run").stdout
    assert "torch-transformers-4-37" in table
    assert "28 too long" in table


def test_legacy_names_what_it_cannot_do_before_any_work(mlrace):
    assert "add --torch or --tensorflow" in mlrace.refusal("legacy", "--models", "gpt2")
    assert "--average_over cannot be '0'" in mlrace.refusal("legacy", "--torch", "--average_over=0")
    assert "absent" in mlrace.refusal(
        "legacy", "--torch", "--save_to_csv", "--csv_filename=absent/a.csv"
    )
