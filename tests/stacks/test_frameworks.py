import json
import subprocess
import tomllib
from pathlib import Path

import pytest

from harness import ROOT, by_name, statuses

STACKS = [
    "torch",
    "torch-script",
    "torch-compile",
    "tf-eager",
    "tf",
    "tf-xla",
    "jax",
    "onnxruntime",
]
COMPILING = ["torch-script", "torch-compile", "tf", "tf-xla", "jax"]
# Checks and times each stack, without the launches that a close race would ask for.
BRIEFLY = ("--protocol=classic", "--warmup=3", "--repeats=6")


def assert_all_match(case, names):
    assert statuses(case) == dict.fromkeys(names, "ok")
    for result in case["results"].values():
        assert result["agreement"]["state"] == "match"
        assert result["agreement"]["error"] < 1e-5


def test_every_stack_runs_two_shapes_and_reads_its_settings_back(mlrace):
    args = ("run", "tiny-bert", "--batch=3", "--threads=1", *BRIEFLY)
    cases = [
        by_name(case)
        for case in mlrace.json(*args, "--seq=7,64", "--stack", ",".join(STACKS))["cases"]
    ]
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
    assert_all_match(case, ["torch", "tf", "jax", "onnxruntime"])
    assert case["schedule"] == "interleaved"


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


SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}


@pytest.mark.parametrize(
    ("fields", "lacking"),
    [
        pytest.param(
            {"model_type": "gpt2", "n_embd": 32, "n_layer": 2, "n_head": 2}, [], id="gpt2"
        ),
        pytest.param({"model_type": "llama", "intermediate_size": 64, **SMALL}, ["tf"], id="llama"),
        pytest.param({"model_type": "roberta", **SMALL}, [], id="roberta", marks=pytest.mark.full),
        pytest.param(
            {"model_type": "t5", "d_model": 32, "num_layers": 2},
            [],
            id="t5",
            marks=pytest.mark.full,
        ),
        pytest.param(
            {"model_type": "xlnet", "d_model": 32, "n_layer": 2, "n_head": 2},
            ["jax"],
            id="xlnet",
            marks=pytest.mark.full,
        ),
    ],
)
def test_any_architecture_runs_from_a_bare_config(mlrace, config, fields, lacking):
    stacks = ["torch", "tf", "jax", "onnxruntime"]
    case = mlrace.case(
        config(**fields), "--batch=2", "--seq=13", "--stack", ",".join(stacks), *BRIEFLY
    )
    for name in lacking:
        result = case["results"].pop(name)
        assert result["status"] == "unsupported"
        assert fields["model_type"] in result["reason"]
    assert_all_match(case, [name for name in stacks if name not in lacking])


def test_pickled_weights_and_fewer_layers_and_options(mlrace, models):
    options = ("--set=onnxruntime:optimization=none", "--set=torch:attention=eager")
    case = mlrace.case(
        models / "pickled", "--layers=1", "--stack=torch,onnxruntime", *options, *BRIEFLY
    )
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


@pytest.mark.parametrize(("environment", "port"), [("tensorflow", "TF"), ("jax", "Flax")])
def test_catalogue_lists_the_models_that_the_pinned_library_has(python_of, environment, port):
    module = f"transformers.models.auto.modeling_{port.lower()}_auto"
    code = f"import {module} as m; print(*m.{port.upper()}_MODEL_MAPPING_NAMES)"
    found = subprocess.check_output([python_of(environment), "-c", code], text=True).split()
    catalogue = tomllib.loads((ROOT / "data/catalogue.toml").read_text())
    assert catalogue["environment"][environment]["model_types"] == found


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
def test_pretrained_checkpoint_from_the_hub_agrees_everywhere(mlrace):
    case = mlrace.case("distilbert/distilbert-base-uncased", "--stack", ",".join(STACKS), *BRIEFLY)
    assert_all_match(case, STACKS)
