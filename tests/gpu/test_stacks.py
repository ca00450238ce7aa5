"""Every stack that is to hand computes the right thing on the card, in the precision asked for."""

import os
from importlib.util import find_spec

import pytest

from checks import BRIEFLY, assert_all_match, stacks_with

# The rest need older libraries than PyTorch does, so they run if a Python is named for them.
STACKS = ["torch", "torch-script", "torch-graphs", "torch-compile", "libtorch", "torch-aoti"]
STACKS += [
    stack
    for stack in stacks_with("devices", "cuda")
    if "MLRACE_TEST_PYTHON_" + stack.upper().replace("-", "_") in os.environ and stack not in STACKS
]
NO_ENERGY = (*BRIEFLY, "--budget=0.4s")


def those_with(key, value):
    return [stack for stack in STACKS if stack in stacks_with(key, value, leaving_out=())]


def assert_on_card(case, precision):
    for result in case["results"].values():
        assert result["status"] == "ok", result["reason"]
        assert (result["effective"]["device"], result["effective"]["precision"]) == (
            "cuda",
            precision,
        )


@pytest.mark.parametrize("stack", STACKS)
@pytest.mark.parametrize("precision", ["fp32", "tf32"])
def test_tf32_is_on_only_when_asked_for(race, stack, precision):
    case = race("bert-base-cased", [stack], "--layers=1", "--precision", precision, *NO_ENERGY)
    assert_on_card(case, precision)
    result = case["results"][stack]
    is_tf32 = precision == "tf32"
    assert (result["effective"]["tf32"], result["effective"]["tf32_probe"]) == (is_tf32, is_tf32)
    assert (result["agreement"]["error"] > 1e-5) == is_tf32


def test_probe_outranks_the_switch(mlrace, race):
    mlrace.env["NVIDIA_TF32_OVERRIDE"] = "0"
    case = race("tiny-bert", ["torch"], "--precision=tf32", *NO_ENERGY)
    effective = case["results"]["torch"]["effective"]
    assert (effective["tf32"], effective["precision"]) == (True, "fp32")
    assert "torch ran in fp32, where tf32 was asked for" in case["verdict"]["caveats"][0]


@pytest.mark.parametrize("precision", ["bf16", "fp16", "mixed-bf16"])
def test_lower_precisions(race, config, precision):
    stacks = [stack for stack in those_with("precisions", precision) if stack in ("torch", "jax")]
    case = race(config("bert"), stacks, "--precision", precision, *NO_ENERGY)
    assert_on_card(case, precision)
    assert {result["agreement"]["state"] for result in case["results"].values()} == {"close"}


@pytest.mark.parametrize(
    ("task", "stack"),
    [
        (task, stack)
        for task in ("train", "lora", "generate")
        for stack in those_with("tasks", task)
    ],
)
def test_tasks(race, config, task, stack):
    case = race(config("llama"), [stack], "--task", task, "--seq=8", "--batch=2", *NO_ENERGY)
    assert_all_match(case, [stack])
    assert_on_card(case, "fp32")


@pytest.mark.parametrize(
    "args",
    [["--api=high"], ["--api=high", "--task=train"], ["--task=train", "--precision=mixed-fp16"]],
)
def test_trainer_and_loss_scaling(race, config, args):
    case = race(config("bert"), ["torch"], "--batch=2", *args, *NO_ENERGY)
    assert_on_card(case, case["precision"])
    assert case["results"]["torch"]["agreement"]["state"] in ("match", "close")


@pytest.mark.parametrize("model", ["resnet", "t5", "whisper", "sam", "diffusion"])
def test_other_kinds_of_model(race, config, model):
    if model == "diffusion" and not find_spec("diffusers"):
        pytest.skip("this Python has no diffusers")
    case = race(config(model), ["torch-script"], *NO_ENERGY)
    assert_all_match(case, ["torch-script"])
    assert_on_card(case, "fp32")


@pytest.mark.parametrize(
    ("task", "mode"),
    [
        ("forward", "default"),
        ("forward", "max-autotune"),
        *((task, "reduce-overhead") for task in ("forward", "train", "generate")),
    ],
)
def test_cuda_graphs_are_read_back(race, config, task, mode):
    args = ("--task", task, "--seq=8", f"--set=torch-compile:mode={mode}", *NO_ENERGY)
    case = race(config("gpt2"), ["torch-compile"], *args)
    assert_all_match(case, ["torch-compile"])
    assert case["results"]["torch-compile"]["effective"]["cuda_graphs"] == (mode != "default")


def test_trainer_records_cuda_graphs(race, config):
    args = ("--task=train", "--api=high", "--set=torch-compile:mode=reduce-overhead", *NO_ENERGY)
    case = race(config("bert"), ["torch-compile"], "--seq=8", *args)
    assert_all_match(case, ["torch-compile"])
    assert case["results"]["torch-compile"]["effective"]["cuda_graphs"]


def test_frameworks_keep_their_own_default_for_tf32(race):
    stacks = [stack for stack in ("torch", "jax") if stack in STACKS]
    case = race("bert-base-cased", stacks, "--layers=1", "--precision=default", *NO_ENERGY)
    ran_in = {name: result["effective"]["precision"] for name, result in case["results"].items()}
    assert ran_in == {stack: {"torch": "fp32", "jax": "tf32"}[stack] for stack in stacks}
