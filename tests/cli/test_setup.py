"""Environments and model files, with a stand-in for uv so that nothing is downloaded."""

import json
import platform
import signal
import struct
import sys

import pytest

from harness import finish, state_of, statuses

# Makes an environment that holds no packages, slowly while the file `hold` exists.
STAND_IN_UV = """#!/bin/sh
case "$*" in
  *" venv "*) mkdir "$3/bin" && ln -s {python} "$3/bin/python" ;;
  *==0.0.0*) echo "error: No solution found: there is no version 0.0.0" >&2; exit 1 ;;
  *==0.0.1*) echo "error: it has no wheels with a matching platform tag" >&2; exit 1 ;;
  *) echo "$*" >> {folder}/installs; echo $$ > {folder}/installing
     echo "$UV_LOCK_TIMEOUT" > {folder}/patience
     while [ -e {folder}/hold ]; do sleep 0.02; done ;;
esac
"""

CONFIG = {"model_type": "bert", "vocab_size": 10, "max_position_embeddings": 16}


@pytest.fixture
def model(mlrace):
    uv = mlrace.folder / "uv"
    uv.write_text(STAND_IN_UV.format(python=sys.executable, folder=mlrace.folder))
    uv.chmod(0o755)
    mlrace.env["MLRACE_UV"] = str(uv)

    folder = mlrace.folder / "my model"
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(CONFIG))
    header = json.dumps({"w": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}}).encode()
    (folder / "model.safetensors").write_bytes(struct.pack("<Q", len(header)) + header + bytes(8))
    return folder


def installs(mlrace):
    return mlrace.wait_for("installs").splitlines()


def start_installing(mlrace, model):
    (mlrace.folder / "hold").touch()
    process = mlrace.start("run", model, "--stack=torch")
    mlrace.wait_for("installing")
    return process


def test_stacks_share_an_environment_that_is_installed_once(mlrace, model):
    done = mlrace("run", model, "--stack=torch,torch-compile", "--seq=8", status=1)
    assert "Installing torch, about 5.6 GB" in done.stderr
    assert "Installing" not in mlrace("run", model, "--stack=torch", "--seq=8", status=1).stderr
    (install,) = installs(mlrace)
    assert "torch==" in install
    assert "--constraint" in install
    assert int(mlrace.wait_for("patience")) >= 3600, "another run may be compiling llama.cpp"


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_install_that_was_cut_short_is_made_again(mlrace, model, number, status):
    process = start_installing(mlrace, model)
    process.send_signal(number)
    finish(process, status)
    assert number == signal.SIGKILL or state_of(mlrace.wait_for("installing").strip()) is None
    (mlrace.folder / "hold").unlink()
    assert mlrace.json("stacks")[0]["installed"] is False
    mlrace("run", model, "--stack=torch", status=1)
    assert len(installs(mlrace)) == 2
    assert mlrace.json("stacks")[0]["installed"] is True


def test_two_runs_install_once_and_the_cache_is_not_cleared_under_them(mlrace, model):
    first = start_installing(mlrace, model)
    second = mlrace.start("run", model, "--stack=torch")
    assert "Waiting for another mlrace" in second.stderr.readline()
    assert "a run is using" in mlrace("cache", "clear").stderr
    (mlrace.folder / "hold").unlink()
    finish(first, 1)
    finish(second, 1)
    assert len(installs(mlrace)) == 1

    assert [entry["label"] for entry in mlrace.json("cache", "clear", "environments")] == ["torch"]
    assert mlrace.json("cache", "list", "environments") == []


def test_failed_set_up_costs_one_row(mlrace, model):
    mine = mlrace.stack("mine", "assert len(case.inputs['input_ids'][0]) == 8")
    case = mlrace.case(
        model, "--stack=jax", "--pin=jax:jax==0.0.0", mine, "--seq=8", "--budget=100ms", status=1
    )
    assert statuses(case) == {"jax": "setup_failed", "mine": "ok"}
    assert "there is no version 0.0.0; check any --pin" in case["results"]["jax"]["reason"]


def test_model_that_its_library_cannot_read_is_said_to_be_guessed_at(mlrace, model):
    done = mlrace("run", model, mlrace.stack("mine"), "--seq=8", "--budget=100ms")
    assert "a text model, since it could not be read: torch is not installed" in done.stderr


def test_broken_python_costs_only_its_own_row(mlrace, model):
    stacks = (mlrace.stack("broken"), mlrace.stack("good"), "--python=broken:/bin/false")
    case = mlrace.case(model, *stacks, "--seq=8", "--budget=100ms", status=1)
    assert statuses(case) == {"broken": "crashed", "good": "ok"}


def test_sequence_beyond_the_model_is_too_long(mlrace, model):
    fits, beyond = mlrace.json("run", model, mlrace.stack("a"), "--seq=16,17", "--budget=100ms")[
        "cases"
    ]
    assert fits["results"][0]["status"] == "ok"
    assert beyond["results"][0]["status"] == "too_long"
    assert beyond["results"][0]["reason"] == "the model takes at most 16 tokens"


def test_precision_that_a_stack_lacks_is_reported(mlrace, model):
    case = mlrace.case(model, "--stack=jax", "--precision=int8", "--seq=8", status=1)
    assert case["results"]["jax"]["reason"].endswith("and mixed-fp16, not in int8")
    assert not any("jax==" in line for line in installs(mlrace))


def test_worker_that_runs_another_shape_fails(mlrace, model):
    cheat = (
        "import mlrace_worker.adapters.script as s; s.shapes_of = lambda _: {'input_ids': [1, 7]}"
    )
    case = mlrace.case(model, mlrace.stack("a", prepare=cheat), "--batch=3", "--seq=7", status=1)
    assert case["results"]["a"]["status"] == "wrong_output"
    assert case["results"]["a"]["reason"] == "it ran input_ids as 1x7, where 3x7 was asked for"


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("model.safetensors", lambda data: data[:-1], "is damaged: it is cut short"),
        ("model.safetensors", None, "pass --weights random"),
        ("config.json", lambda data: data[:-1], "not a valid JSON object"),
        ("config.json", lambda data: b"{}", "names no model_type"),
        ("config.json", None, "has no config.json"),
    ],
)
def test_damaged_model_is_refused_before_anything_is_installed(
    mlrace, model, name, change, message
):
    path = model / name
    if change:
        path.write_bytes(change(path.read_bytes()))
    else:
        path.unlink()
    assert message in mlrace.refusal("run", model)
    assert not (mlrace.folder / "installs").exists()
    assert mlrace.json("list") == []


def test_package_without_a_build_for_this_system_names_its_c_library(mlrace, model):
    case = mlrace.case(model, "--stack=torch", "--pin=torch:torch==0.0.1", "--seq=8", status=1)
    reason = case["results"]["torch"]["reason"]
    assert f"has no build for this system, whose glibc is {platform.libc_ver()[1]}" in reason
