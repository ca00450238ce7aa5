"""The techniques that only a card has, and what tune hands over there."""

import json
import subprocess
import sys

import pytest

from checks import BRIEFLY


@pytest.mark.parametrize("task", ["forward", "train", "generate"])
def test_graphs_are_recorded(race, config, task):
    case = race(config("llama"), ["torch-graphs"], f"--task={task}", "--seq=8", *BRIEFLY)
    result = case["results"]["torch-graphs"]
    assert (result["agreement"]["state"], result["effective"]["cuda_graphs"]) == ("match", True)


@pytest.mark.parametrize("stack", ["torch-graphs", "torch-compile"])
def test_decoding_past_a_window_is_recorded(race, config, stack):
    result = race(config("gemma2"), [stack], "--task=generate", "--seq=4", *BRIEFLY)["results"][
        stack
    ]
    assert (result["agreement"]["state"], result["effective"]["cuda_graphs"]) == ("match", True)


@pytest.mark.parametrize("kernel", ["efficient", "cudnn", "math"])
def test_attention_kernel_is_the_one_asked_for(race, kernel):
    flags = ("--layers=1", "--precision=bf16", f"--set=torch:kernel={kernel}", *BRIEFLY)
    result = race("bert-base-cased", ["torch"], *flags)["results"]["torch"]
    assert (result["agreement"]["state"], result["effective"]["kernel"]) == ("close", kernel)


@pytest.mark.parametrize("precision", ["int8", "fp8", "int4"])
def test_torchao_quantizes(race, precision):
    pytest.importorskip("torchao")
    flags = ("--layers=1", f"--precision={precision}", *BRIEFLY)
    result = race("bert-base-cased", ["torch-compile"], *flags)["results"]["torch-compile"]
    assert result["effective"]["quantized_share"] > 0.2


@pytest.mark.alone
def test_tune_writes_a_recipe_and_a_bundle(mlrace):
    flags = ("--device=cuda", f"--python={sys.executable}", "--max-error=0.05", "--budget=3m")
    tuning = mlrace.json("tune", "bert-base-cased", "--layers=2", *flags, "--output=fast")
    assert tuning["winner"]["stack"] in ("torch-graphs", "torch-compile")
    subprocess.run([sys.executable, tuning["recipe"]], check=True)
    manifest = json.loads((mlrace.folder / "fast/bundle/bundle.json").read_text())
    assert (manifest["device"], list(manifest["requires_installed"])) == ("cuda", ["torch"])


@pytest.mark.alone
def test_doctor_measures_the_tensor_cores(mlrace):
    *_, card = mlrace.json("doctor", f"--python={sys.executable}")["ceilings"]
    assert card["reduced_flop_per_s"]["bf16"] > 2 * card["flop_per_s"]
