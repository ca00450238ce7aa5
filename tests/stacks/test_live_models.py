"""`import mlrace` races and tunes the objects of a notebook."""

import sysconfig

import pytest

from checks import ONCE
from harness import ROOT

OUTCOME = """
        (case,) = run.cases
        states = {one.name: one.reason or one.agreement.state for one in case.results}
"""


@pytest.fixture
def packages(python_of):
    """Those of the tests, and then PyTorch and Keras."""
    frameworks = next(python_of("torch").parents[1].glob("lib/python*/site-packages"))
    return sysconfig.get_path("purelib"), frameworks


def test_example_notebook(mlrace, packages):
    code = f"""
        import nbclient, nbformat
        notebook = nbformat.read({str(ROOT / "examples/notebook.ipynb")!r}, 4)
        nbclient.execute(notebook)
        print(json.dumps([one for cell in notebook.cells for one in cell.get("outputs", ())]))
    """
    results = [one["data"] for one in mlrace.python(code, *packages) if "data" in one]
    report, table, answer = results
    assert report["text/html"].startswith("<iframe")
    assert table["text/plain"].count(" ok ") == 2
    assert "'label'" in answer["text/plain"]


@pytest.mark.full
def test_module_from_the_users_own_file_with_named_inputs(mlrace, packages):
    (mlrace.folder / "layers.py").write_text(
        "import torch\n"
        "class Gate(torch.nn.Linear):\n"
        "    def forward(self, x, keep): return super().forward(x) * keep\n"
    )
    code = f"""
        import layers, torch
        inputs = dict(keep=torch.tensor([[True], [False], [True]]), x=torch.randn(3, 4))
        run = mlrace.run(layers.Gate(4, 2), inputs=inputs, stacks="torch,openvino", {ONCE})
        {OUTCOME}
        print(json.dumps([case.batch, states]))
    """
    assert mlrace.python(code, *packages) == [3, {"torch": "match", "openvino": "match"}]


@pytest.mark.full
def test_keras_model_with_a_layer_of_its_own(mlrace, packages):
    mlrace.env["KERAS_BACKEND"] = "torch"
    code = f"""
        import keras
        class Square(keras.Layer):
            def call(self, x): return keras.ops.square(x)
        model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(3), Square()])
        run = mlrace.run(model, stacks=["keras-jax", "onnxruntime"], {ONCE})
        {OUTCOME}
        print(json.dumps(states))
    """
    assert mlrace.python(code, *packages) == {"keras-jax": "match", "onnxruntime": "match"}


@pytest.mark.full
def test_model_and_tokenizer_of_transformers(mlrace, packages, heads):
    code = f"""
        import transformers
        ask = transformers.pipeline("text-classification", {str(heads / "classifier")!r})
        data = {str(heads / "validation-00000-of-00001.parquet")!r}
        run = mlrace.run(ask.model, processor=ask.tokenizer, data=data, stacks="torch", {ONCE})
        print(run.cases[0].results[0].quality.value)
    """
    assert mlrace.python(code, *packages) == 1
