"""The user's own model keeps its outputs apart, and is judged on the user's own terms."""

import json

import numpy as np
import pytest

from checks import ONCE, predict, run, tune

WEIGHTS = np.random.default_rng(0).normal(size=(8, 4)).astype("float32")
X = np.random.default_rng(1).normal(size=(400, 8)).astype("float32")
LOGITS, PRICES = (X @ WEIGHTS)[:, :3], (X @ WEIGHTS)[:, 3:] + 1000
MODEL = f"""
import torch
class Valuer(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(8, 4, bias=False)
        self.layer.weight.data = torch.tensor({WEIGHTS.T.tolist()})
    def forward(self, x):
        both = self.layer(x)
        return RESULT
def build():
    return Valuer()
def inputs(batch, seq):
    return dict(x=torch.randn(batch, 8))
"""
AS_DICT = "dict(logits=both[:, :3], price=both[:, 3:] + 1000)"


@pytest.fixture
def model(mlrace):
    (mlrace.folder / "valuer.py").write_text(MODEL.replace("RESULT", AS_DICT))
    return "valuer.py"


@pytest.mark.parametrize(
    ("result", "names"),
    [
        (AS_DICT, ("logits", "price")),
        pytest.param(
            "both[:, :3], both[:, 3:] + 1000", ("output_0", "output_1"), marks=pytest.mark.full
        ),
    ],
    ids=["dict", "tuple"],
)
def test_bundle_needs_no_data_and_names_its_outputs(mlrace, result, names):
    (mlrace.folder / "valuer.py").write_text(MODEL.replace("RESULT", result))
    tune(mlrace, "valuer.py", "--batch=2")
    found = predict(mlrace, lines=[json.dumps(row) for row in X[:3].tolist()])
    for name, expected in zip(names, (LOGITS, PRICES), strict=True):
        own = [row["named_outputs"][name] for row in found]
        np.testing.assert_allclose(own, expected[:3], atol=1e-3)
    assert "label" not in found[0]


def test_only_integer_labels_make_classes_and_a_price_cannot_win_them(mlrace, model):
    labels = LOGITS.argmax(1)
    labels[:100] = (labels[:100] + 1) % 3
    np.savez(mlrace.folder / "classes.npz", x=X, y=labels)
    np.savez(mlrace.folder / "plain.npz", x=X)
    (result,) = run(mlrace, model, ["onnxruntime"], "--data=classes.npz")["results"].values()
    assert (result["quality"]["metric"], result["quality"]["value"]) == ("accuracy", 0.75)
    case = run(mlrace, model, ["onnxruntime@int8"], "--data=plain.npz", "--max-error=0.5")
    (result,) = case["results"].values()
    assert result["quality"]["metric"] == "output_error"
    assert 0.001 < result["quality"]["value"] < 0.1


def test_own_metric_on_data_in_memory_has_a_bootstraps_interval(mlrace, model):
    np.savez(mlrace.folder / "given.npz", x=X, y=PRICES[:, 0] + 0.5)
    quality = mlrace.python(f"""
        import numpy, pandas
        given = numpy.load("given.npz")
        data = pandas.DataFrame(dict(x=list(given["x"]), y=given["y"]))
        metric = lambda outputs, labels: -abs(outputs["price"][:, 0] - labels).mean()
        options = dict(stacks=["torch", "onnxruntime@int8"], batch=50, max_error=0.5, {ONCE})
        run = mlrace.run("valuer.py", data=data, metric=metric, **options)
        print(json.dumps([one["quality"] for one in run.to_dict()["cases"][0]["results"]]))
    """)
    reference, reduced = sorted(quality, key=lambda one: abs(one["drop"] or 0))
    assert reference["value"] == pytest.approx(-0.5, abs=1e-4)
    assert reduced["drop"] == pytest.approx(reference["value"] - reduced["value"])
    assert reduced["drop_low"] < reduced["drop"] < reduced["drop_high"] <= reduced["drop_bound"]


@pytest.mark.full
def test_faulty_metric_is_named(mlrace, model):
    np.savez(mlrace.folder / "plain.npz", x=X)
    (mlrace.folder / "mine.py").write_text("def metric(outputs, labels): return outputs['cost']")
    done = mlrace("run", model, "--data=plain.npz", "--metric=mine.py", "--stack=torch", status=1)
    assert "mine.py failed: KeyError: 'cost'; mend it" in done.stderr
