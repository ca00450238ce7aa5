"""Prices, tags, commits, and the history of stored runs."""

import copy
import csv
import json
import subprocess

import pytest

QUICK = ("--rounds=3", "--launches=1")


def git(folder, *words):
    who = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    return subprocess.check_output(["git", *who, *words], cwd=folder, text=True).strip()


@pytest.fixture
def night(mlrace):
    """Writes a real run again as another, with the times and the machine that are given."""
    real = mlrace.json("run", mlrace.sleeper("a", 2), *QUICK)
    mlrace("delete", "last")

    def write(number, ms, cpu="CPU", yardstick_ms=1):
        run = copy.deepcopy(real) | {
            "run": f"n{number}",
            "started": f"2026-01-{number:02}T00:00:00Z",
        }
        run["machine"]["cpu"] = cpu
        (result,) = run["cases"][0]["results"]
        result["latency_ms"] = dict.fromkeys(result["latency_ms"], ms)
        result["throughput"]["value"] = 1000 / ms
        result.update(yardstick_ms=yardstick_ms, cores_used=1)
        (mlrace.folder / f"n{number}.json").write_text(json.dumps(run))
        return f"n{number}.json"

    return write


def test_price_gives_the_cost_of_a_million_samples(mlrace):
    case = mlrace.case(mlrace.sleeper("a", 5), "--batch=4", "--price=3.60", *QUICK)
    result = case["results"]["a"]
    assert result["cost_per_million"] == pytest.approx(result["latency_ms"]["median"] / 4)
    (row,) = csv.DictReader(mlrace("show", "last", "--format=csv").stdout.splitlines())
    assert float(row["cost_per_million"]) == pytest.approx(result["cost_per_million"], 0.01)
    assert mlrace.case(mlrace.sleeper("a", 1), *QUICK)["results"]["a"]["cost_per_million"] is None


@pytest.mark.parametrize(
    "flag", ["--price=-1", "--price=cheap", "--price=nan", "--tag=x", "--tag==x"]
)
def test_bad_price_or_tag_is_refused(mlrace, flag):
    assert flag.split("=")[0] in mlrace.refusal("run", mlrace.sleeper("a", 1), flag)


def test_report_ranks_machines_by_cost_within_a_latency(mlrace, night):
    mlrace("import", night(1, 100, "Slow"), "--price=0.036")
    mlrace("import", night(2, 10, "Quick"), "--price=3.6")

    def report(*flags):
        mlrace("report", "n1", "n2", *flags)
        return (mlrace.folder / "report.html").read_text()

    assert "a on Slow (" in report()
    assert "costs least, 1.00 for a million" in report()
    assert "not paired" in report()
    assert "costs least, 10.0 for a million" in report("--slo=latency=50ms")


def test_run_records_its_tags_and_commit_and_share_hides_them(mlrace):
    stack = mlrace.sleeper("a", 1)
    git(mlrace.folder, "init", "-q")
    git(mlrace.folder, "add", "a.py")
    git(mlrace.folder, "commit", "-qm", "first")
    commit = git(mlrace.folder, "rev-parse", "HEAD")
    run = mlrace.json("run", stack, "--tag", "branch=moonshot, b=c", *QUICK)
    assert run["tags"] == {"branch": "moonshot, b=c", "commit": commit}
    for name in ("json", "csv", "markdown"):
        shared = mlrace("share", "last", f"--format={name}").stdout
        assert "moonshot" not in shared
        assert commit[:7] not in shared
    assert mlrace.json("share", "last", "--with-tags")["tags"] == run["tags"]

    assert mlrace.json("run", mlrace.sleeper("a", 2), *QUICK)["tags"] == {
        "commit": f"{commit}-dirty"
    }
    (listed,) = mlrace.json("list", "--tag=branch=moonshot, b=c")
    assert (listed["run"], listed["answer"]) == (run["run"], run["cases"][0]["verdict"]["sentence"])
    assert len(mlrace.json("list", f"--tag=commit={commit[:7]}")) == 2
    assert mlrace.json("list", "gpt2") == []


def test_history_names_the_first_run_at_a_new_level(mlrace, night):
    times = [100, 101, 99, 100, 100, 120, 121, 119, 120]
    for number, ms in reversed(list(enumerate(times, 1))):  # The order of storing does not count.
        mlrace("import", night(number, ms), f"--tag=night={number}")
    history = mlrace.json("history")
    assert [run["ms"] for run in history["series"][0]["runs"]] == times
    (change,) = history["changes"]
    assert (change["run"], change["tags"], change["contender"]) == ("n6", {"night": "6"}, "a")
    assert 1 < change["ratio"]["low"] < 1.2 < change["ratio"]["high"] < 1.3
    assert "a became slower at run n6" in mlrace("history").stdout
    assert mlrace.json("history", "--tag=night=3")["changes"] == []


@pytest.mark.parametrize(("is_machine", "changes"), [(False, 1), (True, 0)])
def test_six_nights_that_rise_are_a_change_unless_the_machine_slowed(
    mlrace, night, is_machine, changes
):
    for number, ms in enumerate([100, 106, 112, 118, 125, 131], 1):
        mlrace("import", night(number, ms, yardstick_ms=ms / 100 if is_machine else 1))
    assert len(mlrace.json("history")["changes"]) == changes
