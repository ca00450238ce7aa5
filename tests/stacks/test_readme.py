"""The README's commands, as they stand there."""

import json
import re
import shlex
import shutil

import pytest

from harness import ROOT

COMMANDS = re.findall(r"^mlrace (?:run|tune|stacks) .*", (ROOT / "README.md").read_text(), re.M)
GATED = [one for one in COMMANDS if "--fail-if" in one]


def words_of(command):
    return shlex.split(command, comments=True)[1:]


def names_hub_model(command):
    return re.match(r"[\w-]+/", words_of(command)[1])


@pytest.fixture
def mlrace(mlrace, models, graphs):
    """With the files that the commands take to be the reader's own."""
    shutil.copytree(models / "my bert", mlrace.folder / "my-model")
    shutil.copy(graphs / "my net.onnx", mlrace.folder / "model.onnx")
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
    if words[0] != "run":
        assert "torch" in mlrace(*words).stdout
        return
    run = mlrace.json(*words, "--rounds=1", "--launches=1")
    assert all(case["verdict"]["fastest"] for case in run["cases"])
    mlrace("report", "last")
    assert run["run"] in (mlrace.folder / "report.html").read_text()


@pytest.mark.full
@pytest.mark.parametrize("command", GATED)
def test_gate_judges_and_its_status_says_how(mlrace, command):
    """Unabridged, since a gate cannot judge from one round. The machine decides the outcome."""
    process = mlrace.start(*words_of(command), "--format=json")
    stdout, stderr = process.communicate(timeout=1500)
    assert process.returncode in (0, 3), stderr
    comparison = json.loads(stdout)["comparison"]
    assert comparison["trips"] == (process.returncode == 3)
    assert all(matchup["ratio"]["low"] for matchup in comparison["matchups"])
