import json
import shutil
import subprocess
from pathlib import Path

import pytest

from checks import BRIEFLY, SMALL, assert_all_match, stacks_with
from harness import ROOT, by_name, statuses

STACKS = stacks_with("tasks", "forward")
COMPILING = ["torch-script", "torch-compile", "tf", "tf-xla", "tf-autocluster", "jax"]


def witness(mlrace, claim):
    """A stack that crashes unless the claim holds of the case that all stacks are given."""
    return mlrace.stack("witness", "pass", f"import json\nassert {claim}, vars(case)")


def test_every_stack_runs_two_shapes_and_reads_its_settings_back(mlrace):
    args = ("run", "tiny-bert", "--batch=3", "--threads=1", *BRIEFLY)
    cases = [
        by_name(case)
        for case in mlrace.json(*args, "--seq=7,64", "--stack", ",".join(STACKS))["cases"]
    ]
    assert [case["seq"] for case in cases] == [7, 64]
    for case in cases:
        assert_all_match(case, STACKS)
        for name, result in case["results"].items():
            effective = result["effective"]
            assert (effective["precision"], effective["device"], effective["threads"]) == (
                "fp32",
                "cpu",
                1,
            )
            assert effective.get("compiled_graphs") == (1 if name in COMPILING else None)
            assert result["versions"]
        assert case["results"]["tf-xla"]["effective"]["xla"] is True
        assert case["results"]["tf"]["effective"]["xla"] is False
        jit = {
            name: result["effective"].get("jit_compile") for name, result in case["results"].items()
        }
        assert [jit[f"keras{end}"] for end in ("-jax", "-tf", "2", "-torch")] == [True] * 3 + [
            False
        ]

    again = mlrace.case(*args[1:], "--seq=7", "--stack=torch-compile,jax")
    for name, result in again["results"].items():
        assert cases[0]["results"][name]["effective"]["compile_cache"] == "cold"
        assert result["effective"]["compile_cache"] == "warm"


def test_default_stacks_race_on_the_users_texts_in_a_sharded_folder_offline(mlrace, models):
    mlrace.env["HF_ENDPOINT"] = "http://127.0.0.1:9"
    (mlrace.folder / "texts.txt").write_text("the race\nthe race is not to the swift\n")
    case = mlrace.case(
        models / "my bert", "--inputs=texts.txt", "--batch=3", "--seq=5", "--budget=0.5s"
    )
    assert_all_match(case, ["torch", "tf", "jax", "onnxruntime", "openvino"])
    assert case["schedule"] == "interleaved"


def test_folder_and_texts_saved_on_windows(mlrace, models):
    folder = shutil.copytree(models / "my bert", mlrace.folder / "modèle")
    saved = {"encoding": "utf-8-sig", "newline": "\r\n"}
    (folder / "config.json").write_text((folder / "config.json").read_text(), **saved)
    (mlrace.folder / "texts.txt").write_text("the race\n", **saved)
    tokens = witness(mlrace, "list(case.inputs['input_ids'][0]) == [2, 3, 0, 0, 0]")
    args = ("--stack=PyTorch", tokens, "--inputs=texts.txt", "--seq=5", *BRIEFLY)
    assert statuses(mlrace.case("modèle/", *args)) == {"torch": "ok", "witness": "ok"}


def test_broken_loaders_are_not_ranked(mlrace, python_of):
    faults = ["none", "transposed", "no-biases", "dropout", "bf16"]
    loader = Path(__file__).with_name("loader.py")
    args = [
        arg for name in faults for arg in (f"--stack={name}={loader}", f"--set={name}:fault={name}")
    ]
    case = mlrace.case("tiny-bert", *args, "--python", python_of("torch"), *BRIEFLY, status=1)
    assert statuses(case) == {**dict.fromkeys(faults, "wrong_output"), "none": "ok", "bf16": "ok"}
    assert case["results"]["bf16"]["agreement"]["state"] == "close"
    assert "at unequal precision" in case["verdict"]["sentence"]


def test_pickled_weights_and_fewer_layers_and_options(mlrace, models):
    options = ("--set=onnxruntime:optimization=none", "--set=torch:attention=eager")
    one_layer = witness(
        mlrace, "json.load(open(case.model_dir + '/config.json'))['num_hidden_layers'] == 1"
    )
    stacks = ("--stack=torch,onnxruntime", one_layer)
    case = mlrace.case(models / "pickled", "--layers=1", *stacks, *options, *BRIEFLY)
    assert case["results"].pop("witness")["status"] == "ok"
    assert_all_match(case, ["torch", "onnxruntime"])
    assert case["results"]["torch"]["effective"]["attention"] == "eager"
    assert case["results"]["onnxruntime"]["effective"]["optimization"] == "none"


def test_users_python_runs_what_it_has_and_says_what_it_lacks(mlrace, python_of):
    mlrace.env.update(MLRACE_CACHE=str(mlrace.folder / "empty"), MLRACE_UV="/bin/false")
    stacks = "--stack=torch,tf,jax,onnxruntime"
    case = mlrace.case("tiny-bert", stacks, "--python", python_of("torch"), *BRIEFLY, status=1)
    assert case["results"].pop("torch")["agreement"]["state"] == "match"
    for name, module in {"tf": "tensorflow", "jax": "jax", "onnxruntime": "onnxruntime"}.items():
        assert f"lacks {module}" in case["results"][name]["reason"]
    assert mlrace.json("cache", "list", "environments") == []


def test_peak_memory_does_not_pass_from_shape_to_shape(mlrace):
    # Eager attention takes memory by the square of the sequence, so 16x512, which races before
    # 300x32, is much the larger.
    args = ("run", "tiny-bert", "--stack=torch", "--set=torch:attention=eager", *BRIEFLY)
    sweep = mlrace.json(*args, "--batch=16,300", "--seq=32,512", "--memory-limit=1500M")["cases"]
    peaks = {(case["batch"], case["seq"]): case["results"][0]["peak_rss_mib"] for case in sweep}
    alone = mlrace.case(*args[1:], "--batch=300", "--seq=32")["results"]["torch"]["peak_rss_mib"]
    assert peaks[16, 512] > 1.08 * alone
    assert peaks[300, 32] == pytest.approx(alone, rel=0.05)
    assert sweep[3]["results"][0]["status"] == "out_of_memory"


OWN_CODE = """
import pathlib, transformers
pathlib.Path({marker!r}).touch()
class Config(transformers.BertConfig):
    model_type = "own"
class Model(transformers.BertModel):
    config_class = Config
"""


def test_models_own_code_runs_only_when_trusted(mlrace):
    mlrace.env["HF_MODULES_CACHE"] = str(mlrace.folder / "modules")
    marker = mlrace.folder / "ran"
    folder = mlrace.folder / "own"
    folder.mkdir()
    (folder / "own.py").write_text(OWN_CODE.format(marker=str(marker)))
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (folder / "config.json").write_text(
        json.dumps({"model_type": "own", "auto_map": classes, **SMALL})
    )

    args = (folder, "--weights=random", "--stack=torch", *BRIEFLY)
    assert "--trust-remote-code" in mlrace.refusal("run", *args)
    assert not marker.exists()
    assert_all_match(mlrace.case(*args, "--trust-remote-code"), ["torch"])
    assert marker.exists()


@pytest.mark.full
def test_pinned_package_that_the_model_needs_reaches_its_set_up_and_export(mlrace):
    mlrace.env["HF_MODULES_CACHE"] = str(mlrace.folder / "modules")
    folder = mlrace.folder / "own"
    folder.mkdir()
    (folder / "own.py").write_text("import einops" + OWN_CODE.format(marker=str(folder / "ran")))
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (folder / "config.json").write_text(
        json.dumps({"model_type": "own", "auto_map": classes, **SMALL})
    )
    args = (
        folder,
        "--weights=random",
        "--trust-remote-code",
        "--stack=torch,onnxruntime",
        *BRIEFLY,
    )
    for _ in ("cold", "cached"):
        case = mlrace.case(*args, "--pin=torch:einops==0.8.1")
        assert_all_match(case, ["torch", "onnxruntime"])


@pytest.mark.full
def test_pinned_release_races_the_current_one(mlrace):
    pin = "--pin=old:onnxruntime==1.22.0"
    case = mlrace.case("tiny-bert", "--stack=old=onnxruntime,onnxruntime", pin, *BRIEFLY)
    assert_all_match(case, ["old", "onnxruntime"])
    assert case["results"]["old"]["versions"] == {"onnxruntime": "1.22.0"}


@pytest.mark.full
def test_older_transformers_races_the_current_one(mlrace):
    pin = "--pin=old:transformers==4.50.3"
    case = mlrace.case("tiny-bert", "--stack=old=torch,torch", pin, *BRIEFLY)
    assert_all_match(case, ["old", "torch"])
    assert case["results"]["old"]["versions"]["transformers"] == "4.50.3"


@pytest.mark.full
def test_two_early_releases_of_gemma_race_each_other(mlrace, config):
    pins = ("--pin=old:transformers==4.38.1", "--pin=new:transformers==4.38.2")
    case = mlrace.case(config("gemma"), "--stack=old=torch,new=torch", *pins, *BRIEFLY)
    assert_all_match(case, ["old", "new"])
    versions = [result["versions"]["transformers"] for result in case["results"].values()]
    assert versions == ["4.38.1", "4.38.2"]


@pytest.mark.full
def test_pretrained_checkpoint_from_the_hub_agrees_everywhere(mlrace):
    stacks = [name for name in STACKS if name != "keras2"]
    case = mlrace.case("distilbert/distilbert-base-uncased", "--stack", ",".join(stacks), *BRIEFLY)
    assert_all_match(case, stacks)


def test_results_are_placed_on_the_roofline_once_doctor_has_run(mlrace, config):
    (ceiling,) = [one for one in mlrace.json("doctor")["ceilings"] if one["device"] == "cpu"]
    # With other tests running, doctor does not keep it.
    (mlrace.home / "ceilings.json").write_text(json.dumps([ceiling]))
    case = mlrace.case(config("bert"), "--stack=torch", "--batch=3", "--seq=10", *BRIEFLY)
    tokens, width, inner = 30, 32, 64
    flops = 2 * tokens * (4 * width * width + 2 * width * inner + 2 * 10 * width)
    assert case["work"]["flops"] == flops
    result = case["results"]["torch"]
    assert result["flop_per_s"] == pytest.approx(flops / result["latency_ms"]["median"] * 1000)
    peak = ceiling["flop_per_s"] * min(1, case["threads"] / ceiling["cores"])
    assert result["roofline_share"] == pytest.approx(result["flop_per_s"] / peak)
    assert "of roofline" in mlrace("show", "last").stdout


def test_trace_repeats_by_an_extent_without_an_index(python_of):
    code = """
import torch
from mlrace_worker.models.torch_tracing import trace
repeat = lambda image, points: image.repeat_interleave(points.shape[1], 0)
traced = trace(repeat, (torch.rand(2, 3), torch.rand(2, 4)))
assert "repeat_interleave(" not in str(traced.graph)
other = torch.rand(3, 3), torch.rand(3, 5)
assert torch.equal(traced(*other), repeat(*other))
"""
    subprocess.run([python_of("torch"), "-c", code], check=True, cwd=ROOT / "workers/python")
