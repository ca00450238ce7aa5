"""The README's commands, as they stand there."""

import json
import re
import shlex
import shutil
import subprocess

import pytest

from harness import ROOT

README = (ROOT / "README.md").read_text()
COMMANDS = re.findall(r"^mlrace (?:run|tune|stacks) .*", README, re.M)
(EXPLAIN,) = re.findall(r"^mlrace explain .*", README, re.M)
((TEXT, PREDICT),) = re.findall(r"^echo '(.*)' \| (mlrace predict .*)", README, re.M)
(GATED,) = [one for one in COMMANDS if "--fail-if" in one]


def words_of(command):
    return shlex.split(command, comments=True)[1:]


def names_hub_model(command):
    return re.match(r"[\w-]+/", words_of(command)[1])


@pytest.fixture
def mlrace(mlrace, models, graphs):
    """With the files that the commands take to be the reader's own."""
    shutil.copytree(models / "my bert", mlrace.folder / "my-model")
    shutil.copy(graphs / "my net.onnx", mlrace.folder / "model.onnx")
    shutil.copy(ROOT / "examples/model.py", mlrace.folder)
    (mlrace.folder / "examples").symlink_to(ROOT / "examples")
    mlrace.sleeper("old", 1)
    mlrace.sleeper("new", 1)
    return mlrace


@pytest.mark.usefixtures("gpu")
def test_races_that_need_no_hub_can_be_planned(mlrace):
    mlrace.env["UV_TORCH_BACKEND"] = "auto"  # The stand-in driver is too old for the usual wheel.
    races = [one for one in COMMANDS if one.startswith("mlrace run") and not names_hub_model(one)]
    assert len(races) > 3
    for command in races:
        assert mlrace.json(*words_of(command), "--dry-run")["cases"]


@pytest.mark.full
@pytest.mark.parametrize(
    "command", [one for one in COMMANDS if not re.search("cuda|--suite|--fail-if", one)]
)
def test_command_runs(mlrace, command):
    words = words_of(command)
    if words[0] == "stacks":
        assert "torch" in mlrace(*words).stdout
        return
    if words[0] == "tune":
        said = " ".join(mlrace(*words).stdout.split())
        assert "as fast as transformers' text-classification pipeline, from raw input" in said
        asked = mlrace.start(*words_of(PREDICT), stdin=subprocess.PIPE)
        assert json.loads(asked.communicate(TEXT, timeout=60)[0])["label"] == "POSITIVE"
        return
    run = mlrace.json(*words, "--rounds=1", "--launches=1")
    assert {bool(case["verdict"]["fastest"]) for case in run["cases"]} == {True}
    mlrace("report", "last")
    assert run["run"] in (mlrace.folder / "report.html").read_text()
    if command == COMMANDS[0]:
        assert "of the gap between" in mlrace(*words_of(EXPLAIN)).stdout


def value_of(flag, words):
    return words[words.index(flag) + 1]


def judged(mlrace, words):
    """Runs a gate, and returns its one matchup, once its status is seen to follow its figures."""
    process = mlrace.start(*words, "--format=json")
    stdout, stderr = process.communicate(timeout=1500)
    comparison = json.loads(stdout)["comparison"]
    (matchup,) = comparison["matchups"]
    before, after, ratio = matchup["before"], matchup["after"], matchup["ratio"]
    assert (before["name"], before["status"]) == (value_of("--baseline", words), "ok")
    assert (after["status"], matchup["paired"]) == ("ok", True)
    assert 0 < ratio["low"] <= ratio["value"] <= ratio["high"]

    limit = 1 + float(value_of("--fail-if-slower", words).removesuffix("%")) / 100
    is_too_slow = matchup["shift"] == "slower" and ratio["value"] > limit
    assert matchup["too_slow"] == comparison["trips"] == is_too_slow
    assert process.returncode == (3 if is_too_slow else 0), stderr
    return matchup


@pytest.mark.parametrize(("new_ms", "is_too_slow"), [(60, True), (5, False)])
def test_gate_trips_on_a_slower_contender_and_only_on_that(mlrace, new_ms, is_too_slow):
    """The README's limit and baseline, on stacks whose outcome is known."""
    words = words_of(GATED)
    gate = words[words.index("--baseline") :]
    stacks = (mlrace.sleeper("old", 20), mlrace.sleeper("new", new_ms))
    assert judged(mlrace, ["run", *stacks, *gate])["too_slow"] == is_too_slow


@pytest.mark.full
def test_gate_judges_the_pinned_release_against_the_current_one(mlrace):
    """Unabridged, since a gate cannot judge from one round. The machine decides the outcome."""
    words = words_of(GATED)
    judged(mlrace, words)
    package, pinned = value_of("--pin", words).partition(":")[2].split("==")
    (case,) = mlrace.json("show", "last")["cases"]
    old, new = (result["versions"][package] for result in case["results"])
    assert old == pinned != new
