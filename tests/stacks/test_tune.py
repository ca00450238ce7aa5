"""From a checkpoint to a C++ program that runs the winner, without Python."""

import json
import subprocess

import pytest

SHAPE = ("--batch=2", "--seq=6", "--budget=1s")


def run_bundle(examples, folder, status=0):
    done = subprocess.run([examples / "run_bundle", folder], env={}, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


def names_in(stage):
    return [result["name"] for result in stage["case"]["results"]]


def test_winner_is_bundled_and_runs_wherever_it_is_moved(mlrace, models, examples):
    (mlrace.folder / "texts.txt").write_text("the race\nis not\nto the swift\n")
    args = ("tune", models / "my bert", *SHAPE, "--inputs=texts.txt", "--output=out")
    tuning = mlrace.json(*args, "--max-error=0.2")
    search, _, confirmation = tuning["stages"]
    assert {"onnxruntime int8 fused smoothed", "openvino int8"} <= set(names_in(search))
    assert 0 < tuning["errors"]["onnxruntime int8 blocks"] < 0.2
    assert names_in(confirmation)[-1] == "torch"
    assert tuning["winner"]["name"] in names_in(confirmation)
    is_shown = (tuning["winner"]["speedup"]["low"] or 0) > 1
    assert ("as fast as PyTorch" in tuning["sentence"]) == is_shown
    assert mlrace.json("show", "last")["run"] == confirmation["run"]

    moved = (mlrace.folder / "out").rename(mlrace.folder / "my bündle")
    manifest = json.loads((moved / "bundle.json").read_text())
    assert manifest["options"] == tuning["winner"]["options"]
    assert "tokenizer/tokenizer.json" in manifest["files"]
    assert str(mlrace.folder) not in json.dumps(manifest)
    assert run_bundle(examples, moved).startswith(f"{2 * 6 * 32} values")

    name = manifest["graphs"]["model"]["file"]
    graph = moved / name
    whole = graph.read_bytes()
    graph.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
    assert f"is damaged: {name} has changed" in run_bundle(examples, moved, 1)
    graph.write_bytes(whole[:10])
    assert f"has 10 bytes, not {len(whole)}" in run_bundle(examples, moved, 1)
    graph.unlink()
    assert f"{name} is missing" in run_bundle(examples, moved, 1)


def test_each_runtimes_bundle_computes_the_same_and_replaces_the_last(mlrace, models, examples):
    first_values = []
    for stack in ("openvino", "onnxruntime"):
        args = ("tune", models / "my bert", *SHAPE, "--threads=1", "--stack", stack, "--output=out")
        table = mlrace(*args).stdout
        assert "The bundle is in" in table
        assert "int8" not in table
        line = run_bundle(examples, mlrace.folder / "out").splitlines()[0]
        first_values.append(float(line.split()[-1]))
    assert first_values[0] == pytest.approx(first_values[1], rel=1e-4)
    assert not list((mlrace.folder / "out").glob("*/*openvino*"))


@pytest.mark.full
def test_precision_beyond_the_error_is_left_out(mlrace, models):
    (mlrace.folder / "texts.txt").write_text("the race\nis not\nto the swift\n")
    args = (*SHAPE, "--inputs=texts.txt", "--stack=onnxruntime", "--output=out")
    tuning = mlrace.json("tune", models / "my bert", *args, "--max-error=0.00002")
    assert tuning["winner"]["precision"] == "fp32"
    assert {"over --max-error" in one["reason"] for one in tuning["excluded"]} == {True}
