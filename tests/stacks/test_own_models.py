"""The user's own PyTorch and Keras models."""

import subprocess

import numpy as np
import pytest

from checks import assert_all_match, assert_quality, run
from harness import ROOT, statuses

KERAS = ("keras-jax", "keras-tf", "keras-torch")
# Its answer is the largest of the first three values, unless its weights are built afresh.
PICKER = """
import os, torch
class Picker(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(5, 3, bias=False)
        self.layer.weight.data = torch.eye(3, 5) * (1 + os.getpid() % 7)
    def forward(self, x, keep):
        return self.layer(x.masked_fill(~keep, -9))
def build():
    return Picker()
def inputs(batch, seq):
    return {"keep": torch.ones(batch, 5, dtype=torch.bool), "x": torch.randn(batch, 5)}
"""
CONVOLUTIONS = """
import keras
from keras import layers
def build():
    return keras.Sequential([
        keras.Input((8, 8, 3)), layers.Conv2D(4, 3), layers.BatchNormalization(),
        layers.Dropout(0.5), layers.Flatten(), layers.Dense(3),
    ])
"""


def test_module_runs_exported_at_any_shape(mlrace):
    stacks = ("torch", "torch-script", "onnxruntime")
    case = run(mlrace, ROOT / "examples/model.py", stacks, "--batch=3", "--seq=10")
    assert_all_match(case, stacks)
    assert (case["seq"], case["backbone_only"]) == (10, False)


@pytest.mark.full
def test_module_answers_arrays_with_the_weights_that_were_taken_once(mlrace):
    (mlrace.folder / "picker.py").write_text(PICKER)
    x = np.random.default_rng(0).normal(size=(9, 5))
    np.savez(mlrace.folder / "test.npz", x=x, keep=x < 9, y=x[:, :3].argmax(1))
    case = run(mlrace, "picker.py", ("torch", "onnxruntime"), "--data=test.npz", "--batch=2")
    assert_quality(case, "accuracy", 1)


@pytest.mark.full
def test_module_trains(mlrace):
    stacks = ("torch", "torch-compile")
    assert_all_match(run(mlrace, ROOT / "examples/model.py", stacks, "--task=train"), stacks)


@pytest.mark.full
def test_keras_file_runs_on_each_backend_and_exported(mlrace, python_of):
    code = CONVOLUTIONS + "build().save('net.keras')"
    env = {**mlrace.env, "KERAS_BACKEND": "jax"}
    subprocess.run([python_of("jax"), "-c", code], cwd=mlrace.folder, env=env, check=True)
    case = mlrace.case("net.keras", "--batch=3", "--protocol=classic", "--repeats=3")
    assert_all_match(case, (*KERAS, "onnxruntime", "openvino"))
    np.savez(mlrace.folder / "a.npz", x=np.random.default_rng(0).random((7, 8, 8, 3)))
    case = run(mlrace, "net.keras", KERAS, "--data=a.npz", "--batch=2")
    assert_all_match(case, KERAS)
    assert {one["quality"]["metric"] for one in case["results"].values()} == {"output_error"}


def test_keras_model_trains_alike_on_each_backend(mlrace):
    (mlrace.folder / "net.py").write_text(CONVOLUTIONS)
    assert_all_match(run(mlrace, "net.py", KERAS, "--task=train", "--batch=2"), KERAS)


@pytest.mark.full
def test_fault_in_the_users_code_is_named(mlrace):
    (mlrace.folder / "net.py").write_text("def build():\n    return 1 / 0\n")
    assert mlrace.refusal("run", "net.py").endswith("net.py:2: ZeroDivisionError: division by zero")
    (mlrace.folder / "net.py").write_text("import einops\n" + PICKER)
    case = run(mlrace, "net.py", ["torch"], status=1)
    assert statuses(case) == {"torch": "setup_failed"}
    assert "net.py imports einops, which is not installed" in case["results"]["torch"]["reason"]
    assert_all_match(run(mlrace, "net.py", ["torch"], "--pin=torch:einops==0.8.1"), ["torch"])
