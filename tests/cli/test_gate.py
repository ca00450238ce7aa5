"""run --baseline and compare, as a CI job would use them."""

import csv
import io

import pytest

from results import case, failure, result, write_run

GATE = ("--baseline=old", "--fail-if-slower=5%")


def test_slower_contender_trips_the_paired_gate_and_the_summary_says_so(mlrace):
    stacks = (mlrace.sleeper("old", 10), mlrace.sleeper("new", 30))
    done = mlrace("run", *stacks, *GATE, "--output=summary.md", status=3)
    assert "The gate trips: new is" in done.stdout
    summary = (mlrace.folder / "summary.md").read_text()
    assert summary.index("The gate trips") < summary.index("<details>")
    assert "TOO SLOW" in summary

    (matchup,) = mlrace.json("show", "last")["comparison"]["matchups"]
    assert (matchup["paired"], matchup["shift"], matchup["too_slow"]) == (True, "slower", True)
    assert 1.05 < matchup["ratio"]["low"] <= matchup["ratio"]["value"]


def test_faster_contender_and_one_within_the_limit_pass(mlrace):
    stacks = (mlrace.sleeper("old", 20), mlrace.sleeper("fast", 5), mlrace.sleeper("slow", 40))
    comparison = mlrace.json("run", *stacks, "--baseline=old", "--fail-if-slower=400%")[
        "comparison"
    ]
    shifts = {one["after"]["name"]: one["shift"] for one in comparison["matchups"]}
    assert (comparison["trips"], shifts) == (False, {"slow": "slower", "fast": "faster"})


def test_contender_that_fails_where_the_baseline_works_trips_the_gate(mlrace):
    stacks = (mlrace.sleeper("old", 1), mlrace.stack("new", "raise ValueError('no')"))
    assert "new fails on" in mlrace("run", *stacks, *GATE, "--budget=1s", status=3).stdout


def test_gate_without_a_working_baseline_fails_but_is_no_regression(mlrace):
    stacks = (mlrace.stack("old", "raise ValueError('no')"), mlrace.sleeper("new", 1))
    assert "cannot judge" in mlrace("run", *stacks, *GATE, "--budget=1s", status=1).stdout


def test_larger_contender_trips_the_memory_gate(mlrace):
    ballast = "global ballast; ballast = b'x' * 100_000_000"
    stacks = (
        mlrace.sleeper("old", 1),
        mlrace.sleeper("same", 1),
        mlrace.sleeper("new", 1, ballast),
    )
    flags = ("--baseline=old", "--fail-if-larger=10%", "--budget=1s")
    matchups = mlrace.json("run", *stacks, *flags, status=3)["comparison"]["matchups"]
    larger = {one["after"]["name"]: one["too_large"] for one in matchups}
    assert larger == {"new": True, "same": False}


def test_gate_that_cannot_work_is_refused_beforehand(mlrace):
    stacks = (mlrace.sleeper("old", 1), mlrace.sleeper("new", 1))
    assert "needs a --baseline: old or new" in mlrace.refusal("run", *stacks, GATE[1])
    assert "'odl', which is not in the race" in mlrace.refusal("run", *stacks, "--baseline=odl")
    assert "second contender" in mlrace.refusal("run", stacks[0], *GATE)
    assert "fail-if-slower" in mlrace.refusal("run", *stacks, GATE[0], "--fail-if-slower=lots")


@pytest.mark.parametrize(
    ("after", "limit", "status", "shift"),
    [
        (result("torch", 11.5), "--fail-if-slower=5%", 0, "none_shown"),
        (result("torch", 14), "--fail-if-slower=5%", 3, "slower"),
        (result("torch", 14), "--fail-if-slower=50%", 0, "slower"),
        (result("torch", 14), "--fail-if-larger=5%", 0, "slower"),
        (result("torch", 5), "--fail-if-slower=5%", 0, "faster"),
        (result("torch", mib=120), "--fail-if-larger=10%", 3, "none_shown"),
        (result("torch", mib=108), "--fail-if-larger=10%", 0, "none_shown"),
        (failure("torch"), "--fail-if-slower=5%", 3, "broken"),
        (failure("torch", "out_of_memory"), "--fail-if-larger=5%", 3, "broken"),
    ],
)
def test_compare_trips_only_on_what_drift_cannot_explain(mlrace, after, limit, status, shift):
    runs = write_run(mlrace, "a", case(result("torch"))), write_run(mlrace, "b", case(after))
    (matchup,) = mlrace.json("compare", *runs, limit, status=status)["matchups"]
    assert (matchup["shift"], matchup["paired"]) == (shift, False)
    assert not mlrace.json("compare", *runs)["trips"]


def test_drift_sets_how_much_compare_can_see(mlrace):
    runs = [write_run(mlrace, f"at{ms}", case(result("torch", ms))) for ms in (100, 115, 150)]
    mlrace("compare", runs[0], runs[1], "--fail-if-slower=5%", "--drift=2%", status=3)
    done = mlrace("compare", runs[0], runs[2], "--fail-if-slower=5%", "--drift=25%")
    assert "no slowdown under 70% can show" in " ".join(done.stdout.split())


def test_compare_names_what_else_differs_and_what_only_one_run_has(mlrace):
    def torch(version):
        return result("torch", versions={"transformers": version, "torch": "2.9"})

    before = write_run(mlrace, "a", case(torch("4.57.6")), case(torch("4.57.6"), batch=2))
    after = write_run(mlrace, "b", case(torch("5.0.0")), cpu="Other CPU")
    comparison = mlrace.json("compare", before, after)
    assert [list(difference.values()) for difference in comparison["differences"]] == [
        ["CPU", "Test CPU", "Other CPU"],
        ["torch: transformers", "4.57.6", "5.0.0"],
    ]
    assert "Only run a has torch on bert, batch 2 x seq 128." in comparison["notes"]
    assert "The machines differ" in mlrace("compare", before, after).stdout


def test_runs_with_nothing_in_common_are_refused(mlrace):
    before = write_run(mlrace, "a", case(result("torch")))
    after = write_run(mlrace, "b", case(result("torch"), model="gpt2"))
    assert "share no case" in mlrace.refusal("compare", before, after)
    assert "needs 2 RUNs" in mlrace.refusal("compare", before)


def test_names_and_reasons_stay_text_in_a_comparison(mlrace):
    name, reason = "=cmd|<b>@team", "\x1b[2J<img src=x>\n# [a](http://b)"
    before = write_run(mlrace, "a", case(result(name)))
    runs = before, write_run(mlrace, "b", case(failure(name, reason=reason)))
    assert "\x1b" not in mlrace("compare", *runs).stdout
    markdown = mlrace("compare", *runs, "--format=markdown").stdout
    for live in ("<b>", "@team", "<img src=x>", "\n# [", "[a](", "cmd|"):
        assert live not in markdown
    (row,) = csv.DictReader(io.StringIO(mlrace("compare", *runs, "--format=csv").stdout))
    assert "'" + name in row.values()
    assert name not in row.values()
