"""The README's commands, as they stand there."""

import re
import shlex
import shutil

import pytest

from harness import ROOT

COMMANDS = re.findall(r"^mlrace (?:run|tune|stacks) .*", (ROOT / "README.md").read_text(), re.M)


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
    "command", [one for one in COMMANDS if "cuda" not in one and "--suite" not in one]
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
