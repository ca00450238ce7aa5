"""The user's own graph files: their axes, types, values and state."""

import subprocess
from pathlib import Path

import pytest

from checks import BRIEFLY, assert_all_match
from harness import statuses

BOTH = ["onnxruntime", "openvino"]


def assert_runs_alone(case):
    """It gave the same outputs twice, or the cause would be another."""
    (result,) = (one for one in case["results"].values() if one["status"] == "ok")
    assert result["agreement"]["state"] == "unchecked"
    assert "no other contender gave the same outputs" in " ".join(case["verdict"]["caveats"])


@pytest.fixture(scope="session")
def odd(made_by):
    return made_by("make_odd_graphs.py")


@pytest.mark.parametrize(
    "name", ["recurrent", "settings", "dropout", "colon", "half", "bytes", "table", "root", "total"]
)
def test_made_up_inputs_follow_the_graph(mlrace, odd, name):
    case = mlrace.case(odd / f"{name}.onnx", "--batch=4", *BRIEFLY)
    assert_all_match(case, BOTH)
    assert case["batch"] == 4


def test_weights_may_be_links_as_in_the_hubs_cache(mlrace, odd):
    for name in ("external.onnx", "external.onnx_data"):
        (mlrace.folder / name).symlink_to(odd / name)
    assert_all_match(mlrace.case("./external.onnx", *BRIEFLY), BOTH)


def test_graph_runs_at_its_own_batch_unless_one_is_named(mlrace, odd):
    case = mlrace.case(odd / "fixed.onnx", *BRIEFLY)
    assert_all_match(case, BOTH)
    assert case["batch"] == 3


def test_examples_stand_in_for_values_that_cannot_be_guessed(mlrace, odd):
    args = (odd / "reshape.onnx", "--stack=onnxruntime", *BRIEFLY)
    result = mlrace.case(*args, status=1)["results"]["onnxruntime"]
    assert result["status"] == "unsupported"
    assert "give it real ones with --inputs FILE.npz" in result["reason"]
    for name in ("shape.safetensors", "shape.npz"):
        assert_runs_alone(mlrace.case(*args, "--inputs", odd / name))
    assert "shape.npz" not in str(mlrace.json("share", "last")["plan"])


def test_examples_may_be_unnamed_of_another_type_or_text(mlrace, odd):
    case = mlrace.case(odd / "root.onnx", "--inputs", odd / "unnamed.npz", *BRIEFLY)
    assert_all_match(case, BOTH)
    assert case["batch"] == 5
    words = (odd / "words.onnx", "--stack=onnxruntime", "--inputs", odd / "words.npz")
    assert_runs_alone(mlrace.case(*words, *BRIEFLY))


def test_examples_that_do_not_fit_are_refused(mlrace, odd):
    def refusal(examples):
        return mlrace.refusal("run", odd / "root.onnx", "--inputs", examples)

    assert "a tensor 'shape', but the graph takes x" in refusal(odd / "shape.npz")
    assert "it holds no plain arrays" in refusal(odd / "objects.npz")
    (mlrace.folder / "cut.npz").write_bytes((odd / "shape.npz").read_bytes()[:50])
    assert "cannot read" in refusal("cut.npz")
    assert "give --inputs a .npz or .safetensors file" in refusal(__file__)


@pytest.mark.parametrize(("name", "cause"), [("nan", "NaN"), ("noise", "from call to call")])
def test_models_own_fault_is_no_contenders(mlrace, odd, name, cause):
    case = mlrace.case(odd / f"{name}.onnx", *BRIEFLY)
    assert statuses(case) == dict.fromkeys(BOTH, "ok")
    assert {result["agreement"]["state"] for result in case["results"].values()} == {"unchecked"}
    assert cause in case["verdict"]["caveats"][0]


def test_merged_decoder_takes_the_branch_that_suits_each_call(mlrace, odd):
    args = ("--task=generate", "--batch=2", "--seq=4", "--new-tokens=3", *BRIEFLY)
    for name, token in (("right", 7), ("wrong", 0)):  # Each row of its table rises.
        step = f"lambda new_tokens: [[{token}] * new_tokens] * case.batch"
        (mlrace.folder / f"{name}.py").write_text(f"def prepare(case): return {step}")
    stacks = "--stack=onnxruntime,./right.py,./wrong.py"
    case = mlrace.case(odd / "merged.onnx", stacks, *args, status=1)
    assert statuses(case) == {"onnxruntime": "ok", "right": "ok", "wrong": "wrong_output"}


def test_default_stack_that_fails_is_no_failure_of_the_command(mlrace, odd):
    case = mlrace.case(odd / "fixed.onnx", "--python=openvino:/bin/false", *BRIEFLY)
    assert statuses(case) == {"onnxruntime": "ok", "openvino": "setup_failed"}
    named = ("--stack=onnxruntime,openvino", "--python=openvino:/bin/false")
    mlrace.case(odd / "fixed.onnx", *named, *BRIEFLY, status=1)


def test_stateful_model_starts_each_call_afresh(mlrace, odd):
    """Its output after the warm-up would otherwise differ from its first."""
    mlrace.case(odd / "fixed.onnx", "--stack=openvino", *BRIEFLY)
    entries = mlrace.json("cache", "list", "environments")
    (folder,) = {entry["path"] for entry in entries if entry["label"] == "openvino"}
    script = Path(__file__).with_name("make_stateful_graph.py")
    subprocess.run([f"{folder}/bin/python", script, mlrace.folder], check=True)
    assert_runs_alone(mlrace.case("sum.xml", *BRIEFLY))
