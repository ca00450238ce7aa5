"""`mlrace explain`, with each runtime's real profiler."""

import json
from pathlib import Path

import pytest

from checks import BRIEFLY, write_data
from harness import statuses

MODEL = Path(__file__).with_name("planted_model.py")
QUERY = "encoder.layer.0.attention.self.query"
KERAS_MODEL = """
import keras

def build():
    dense = keras.layers.Dense
    block = keras.Sequential([dense(512, "tanh", name="wide")], name="block")
    return keras.Sequential([keras.Input((256,)), block, dense(300, name="narrow"), dense(2)])
"""


def explain(mlrace, model, stacks, *flags):
    (case,) = mlrace.json("explain", model, f"--stack={','.join(stacks)}", *BRIEFLY, *flags)[
        "cases"
    ]
    assert case["not_profiled"] == {}
    return case


def planted(mlrace, fault, layer, place):
    file = mlrace.folder / "model.py"
    file.write_text(f"{MODEL.read_text()}\nFAULT, LAYER, PLACE = {fault!r}, {layer}, {place!r}\n")
    return file


def part(case, name, phase=None):
    return next(one for one in case["parts"] if (one["name"], one["phase"]) == (name, phase))


def test_each_runtime_spends_time_in_the_references_modules(mlrace, config):
    stacks = ["torch", "onnxruntime", "openvino@int8"]
    case = explain(
        mlrace, config("bert"), stacks, "--batch=16", "--threads=1", "--trace=trace.json"
    )
    query = part(case, QUERY)
    assert (query["kind"], query["flops"]) == ("matrix products", 2 * 16 * 128 * 32 * 32)
    assert part(case, "encoder.layer.0.attention.self")["flops"] == 4 * 16 * 128 * 128 * 32
    results = {one["name"]: one for one in case["results"]}
    leader = results[case["verdict"]["fastest"][0]]
    for name in stacks:
        assert query["ms"][name] > 0
        total = sum(one["ms"][name] for one in case["parts"])
        assert sum(one["ms"][name] for one in case["kinds"]) == pytest.approx(total)
        raced = leader["latency_ms"]["median"] * results[name]["ratio"]["value"]
        assert case["covered"][name] == pytest.approx(total / raced)
    assert case["diverges_at"] == dict.fromkeys(stacks)
    (ranked,) = (one["most_added"] for one in case["divergence"].values())
    assert {"encoder.layer.0", "embeddings.word_embeddings"} < {one["name"] for one in ranked}
    assert "--set onnxruntime:attention=fused" in [
        one["flag"] for one in case["advice"] + case["no_gain"]
    ]

    events = json.loads((mlrace.folder / "trace.json").read_text())["traceEvents"]
    assert len({event["pid"] for event in events if event["name"] == QUERY}) == len(stacks)
    assert mlrace.json("show", "last")["cases"][0]["parts"] == case["parts"]
    assert "encoder.layer.0.attention.self " in mlrace("show", "last").stdout


def test_wrong_constant_in_a_stored_run_is_found(mlrace):
    stacks = ["onnxruntime", "openvino"]
    model = planted(mlrace, "constant", 3, "down")
    raced = mlrace.case(model, f"--stack={','.join(stacks)}", "--seq=8", *BRIEFLY, status=1)
    assert set(statuses(raced).values()) == {"wrong_output"}
    (case,) = mlrace.json("explain", "last")["cases"]
    assert case["diverges_at"] == dict.fromkeys(stacks, "blocks.3.down")
    for found in case["divergence"].values():
        assert found["first"]["before"] < 1e-5
        assert found["first"]["after"] == pytest.approx(0.01, rel=0.01)


@pytest.mark.full
def test_model_that_the_tracer_cannot_export_still_has_its_modules(mlrace):
    model = planted(mlrace, "constant", 2, "up")
    model.write_text(model.read_text() + "IS_TRACEABLE = False\n")
    stacks = ["onnxruntime", "openvino"]
    case = explain(mlrace, model, stacks, "--seq=8", "--threads=1")
    assert case["diverges_at"] == dict.fromkeys(stacks, "blocks.2.up")


@pytest.mark.full
def test_slow_layer_has_a_row_of_its_own(mlrace):
    model = planted(mlrace, "slowdown", 4, "up")
    shown = mlrace("explain", model, "--stack=onnxruntime", "--threads=1", *BRIEFLY).stdout
    # It takes about as long as all the other layers' together, so any of these may lead.
    rows = shown.partition(" of time ")[2].splitlines()[1:4]
    assert {row.split()[0] for row in rows} == {"blocks.4.up", "blocks.*.up", "blocks.*.down"}


@pytest.mark.full
@pytest.mark.parametrize(
    "stack", ["torch-compile", "tf", "tf-xla", "jax", "keras-jax", "keras-tf", "keras-torch"]
)
def test_frameworks_name_their_modules_and_show_their_outputs(mlrace, config, stack):
    case = explain(
        mlrace, config("bert"), [stack, f"low={stack}@mixed-bf16"], "--batch=8", "--threads=1"
    )
    products = [
        one for one in case["parts"] if "intermediate.dense" in one["name"] and one["flops"]
    ]
    assert [one["ms"][stack] > 0 for one in products] == [True]
    errors = {one["name"]: one["after"] for one in case["divergence"]["low"]["most_added"]}
    # The model has one layer, whose output is thus the one that the race has checked.
    checked = case["results"][1]["agreement"]["error"]
    assert errors["encoder.layer.0"] == pytest.approx(checked, rel=0.25)
    assert checked > 1e-5


@pytest.mark.full
@pytest.mark.parametrize("stack", ["torch", "torch-compile", "tf", "jax"])
def test_training_has_three_phases(mlrace, config, stack):
    case = explain(mlrace, config("bert"), [stack], "--task=train", "--batch=8", "--threads=1")
    forward, backward = (
        part(case, "encoder.layer.0.intermediate.dense", one) for one in ("forward", "backward")
    )
    assert backward["flops"] == 2 * forward["flops"]
    assert (
        min(one["ms"][stack] for one in (forward, backward, part(case, "(optimizer)", "optimizer")))
        > 0
    )


@pytest.mark.full
def test_generation_has_a_prefill_and_a_decode(mlrace, made_by):
    stacks = ["torch", "onnxruntime@int8", "openvino@int8", "llama.cpp@int8"]
    flags = ("--task=generate", "--seq=64", "--new-tokens=9", "--threads=1", "--max-drop=50%")
    case = explain(mlrace, made_by("make_decoder.py") / "chat", stacks, *flags)
    prefill, decode = (
        part(case, "model.layers.0.mlp.down_proj", one) for one in ("prefill", "decode")
    )
    assert prefill["flops"] == 8 * decode["flops"]
    assert min(prefill["ms"].values()) > 0
    for name in stacks[1:]:
        errors = {one["name"]: one["after"] for one in case["divergence"][name]["most_added"]}
        assert 1e-4 < errors["model.layers.0"] < 0.1


@pytest.mark.full
def test_own_keras_models_layers_line_up_with_its_exports(mlrace):
    (mlrace.folder / "net.py").write_text(KERAS_MODEL)
    stacks = ["keras-torch", "onnxruntime", "openvino"]
    case = explain(mlrace, "net.py", stacks, "--batch=64", "--threads=1")
    products = {one["name"]: one for one in case["parts"] if one["kind"] == "matrix products"}
    for layer in ("block.wide", "narrow"):
        assert min(products[layer]["ms"].values()) > 0, products


@pytest.mark.full
def test_padding_in_the_users_data_has_a_remedy(mlrace):
    data = write_data(
        mlrace.folder, text=["Fine.", "Dull.", "Good.", "It goes on and on. " * 20] * 8
    )
    model = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    case = explain(mlrace, model, ["onnxruntime"], data, "--batch=16", "--layers=1")
    (advice,) = (one for one in case["advice"] if one["cause"] == "padding")
    assert (advice["flag"], advice["gain_low"] > 1) == ("--set onnxruntime:split=4", True)
