"""Segment Anything and the diffusion models."""

import pytest

from checks import assert_all_match, run
from harness import by_name, statuses

STUDY = ["torch", "torch-compile", "keras2", "keras-tf", "keras-jax", "keras-torch"]


@pytest.mark.parametrize("model_type", ["sam", "diffusion"])
@pytest.mark.parametrize(
    ("task", "stacks"),
    [
        ("forward", ["torch", "keras2", "keras-jax"]),
        ("train", ["torch", "keras-torch"]),
        pytest.param("forward", STUDY, marks=pytest.mark.full),
        pytest.param("train", STUDY, marks=pytest.mark.full),
    ],
)
def test_pytorch_and_keras_share_the_weights(mlrace, config, model_type, task, stacks):
    case = run(mlrace, config(model_type), stacks, f"--task={task}", "--api=high", "--batch=2")
    assert_all_match(case, stacks)
    assert (case["seq"], case["image_size"]) == (None, 64 if model_type == "sam" else 16)
    if task == "train":
        results = case["results"].values()
        assert len({result["effective"]["trainable_parameters"] for result in results}) == 1


@pytest.mark.full
@pytest.mark.parametrize(("model_type", "others"), [("sam", ["tf"]), ("diffusion", [])])
def test_other_stacks_run_them_forward(mlrace, config, model_type, others):
    stacks = ["torch", "torch-script", "onnxruntime", *others]
    assert_all_match(run(mlrace, config(model_type), stacks, "--batch=3"), stacks)


@pytest.mark.parametrize(
    "names",
    [
        ["sd", "sdxl", "flux"],
        pytest.param(["sd3", "qwen", "pixart", "sana"], marks=pytest.mark.full),
    ],
)
def test_diffusers_folder_gets_a_denoising_step(mlrace, pipelines, names):
    folders = [pipelines / name for name in names]
    flags = ("--stack=torch", "--image-size=16", "--batch=2", "--rounds=1")
    cases = mlrace.json("run", *folders, *flags)["cases"]
    assert len(cases) == len(names)
    for case in map(by_name, cases):
        assert_all_match(case, ["torch"])


@pytest.mark.full
def test_keras_reads_a_stable_diffusion_folder_and_refuses_other_denoisers(mlrace, pipelines):
    assert_all_match(run(mlrace, pipelines / "sd", ["keras-jax"], "--task=train"), ["keras-jax"])
    case = run(mlrace, pipelines / "sdxl", ["keras-jax"], status=1)
    assert statuses(case) == {"keras-jax": "unsupported"}
    assert "multiple of 2" in mlrace.refusal("run", pipelines / "sd", "--image-size=15")
