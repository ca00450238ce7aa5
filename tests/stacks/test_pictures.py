"""Segment Anything and the diffusion models."""

from pathlib import Path

import pytest

from checks import assert_all_match, run
from harness import statuses

STUDY = ["torch", "torch-compile", "keras2", "keras-tf", "keras-jax", "keras-torch"]


@pytest.mark.parametrize("model_type", ["sam", "diffusion"])
@pytest.mark.parametrize(
    ("task", "stacks"),
    [
        ("forward", ["torch", "keras2", "keras-jax"]),
        pytest.param("train", ["torch", "keras-torch"], marks=pytest.mark.full),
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
    "name",
    [
        *("sd", "sdxl", "flux"),
        *(pytest.param(name, marks=pytest.mark.full) for name in ("sd3", "qwen", "pixart", "sana")),
    ],
)
def test_diffusers_folder_gets_a_denoising_step(mlrace, pipelines, python_of, name):
    """torch is its own reference, so only a second stack can show its step to be the denoiser's."""
    folder = pipelines / name
    stacks = ["torch", f"direct={Path(__file__).with_name('denoiser.py')}"]
    direct = (f"--set=direct:folder={folder}", f"--python=direct:{python_of('torch')}")
    case = run(mlrace, folder, stacks, *direct, "--image-size=16", "--batch=2")
    assert_all_match(case, ["torch", "direct"])


@pytest.mark.full
def test_keras_reads_a_stable_diffusion_folder_and_refuses_other_denoisers(mlrace, pipelines):
    assert_all_match(run(mlrace, pipelines / "sd", ["keras-jax"], "--task=train"), ["keras-jax"])
    case = run(mlrace, pipelines / "sdxl", ["keras-jax"], status=1)
    assert statuses(case) == {"keras-jax": "unsupported"}
    assert "multiple of 2" in mlrace.refusal("run", pipelines / "sd", "--image-size=15")
