import json
import subprocess

import pytest

from checks import CATALOGUE, assert_all_match, run

TYPES = CATALOGUE["model_types"]
LISTS = {"tf": "tensorflow", "jax": "flax", "keras-jax": "keras_hub", "keras2": "keras_nlp"}
USUAL = ("distilbert", "resnet", "t5", "whisper", "xlnet")


@pytest.mark.parametrize(
    "model_type",
    [
        pytest.param(name, marks=() if name in USUAL else pytest.mark.full)
        for name in TYPES["keras_hub"]
        if name not in ("sam", "diffusion", "keras_model")  # These have tests of their own.
    ],
)
def test_architecture_runs_from_a_bare_config_wherever_the_catalogue_says(
    mlrace, config, model_type
):
    stacks = ["torch", "onnxruntime", *(s for s in LISTS if model_type in TYPES[LISTS[s]])]
    batch = 1 if model_type == "xlnet" else 2  # See the next test.
    case = run(mlrace, config(model_type), stacks, f"--batch={batch}", "--seq=13")
    assert_all_match(case, stacks)
    assert case["seq"] == (None if case["image_size"] else 13)


@pytest.mark.parametrize(
    "model_type",
    [
        "transfo-xl",
        *(pytest.param(name, marks=pytest.mark.full) for name in ("ctrl", "openai-gpt", "xlm")),
    ],
)
def test_older_architecture_runs_on_the_stacks_of_2019(mlrace, config, model_type):
    stacks = ["torch", "torch-script", "tf", "tf-autocluster"]
    case = run(mlrace, config(model_type), stacks, "--batch=2", "--seq=13")
    assert_all_match(case, stacks)
    assert case["results"]["tf-autocluster"]["effective"]["compiled_graphs"] >= 1
    release = case["results"]["torch"]["versions"]["transformers"]
    assert (release == "4.37.2") == (model_type == "transfo-xl")


def test_port_finds_a_backbone_that_it_names_otherwise(mlrace, config):
    """A seeded checkpoint is saved with its head, so its weights start with "roberta"."""
    tiny = json.loads(config("roberta").read_text())
    (mlrace.folder / "model.json").write_text(json.dumps(tiny | {"model_type": "xlm-roberta"}))
    assert_all_match(run(mlrace, "model.json", ["torch", "jax"], "--seq=13"), ["torch", "jax"])


def test_part_that_gets_no_input_need_not_move_in_training(mlrace):
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2}
    text = {"model_type": "llama", "vocab_size": 99, "num_hidden_layers": 1, **sizes}
    vision = {"model_type": "clip_vision_model", "num_hidden_layers": 3, "image_size": 32, **sizes}
    llava = {"model_type": "llava", "text_config": text, "vision_config": vision}
    (mlrace.folder / "model.json").write_text(json.dumps(llava))
    assert_all_match(run(mlrace, "model.json", ["torch"], "--task=train", "--seq=8"), ["torch"])


@pytest.mark.full
def test_keras_hubs_xlnet_is_caught_mixing_up_the_rows_of_a_batch(mlrace, config):
    case = run(mlrace, config("xlnet"), ["keras-jax"], "--batch=2", "--seq=13", status=1)
    assert case["results"]["keras-jax"]["status"] == "wrong_output"


@pytest.mark.full
def test_keras_says_which_weights_its_gpt_oss_needs(mlrace, config):
    result = run(mlrace, config("gpt_oss"), ["keras-jax"], status=1)["results"]["keras-jax"]
    assert (result["status"], "MXFP4" in result["reason"]) == ("unsupported", True)


@pytest.mark.full
def test_mixture_of_experts_runs_without_pytorchs_grouped_product(mlrace, config):
    stacks = ["torchax", "executorch", "torch-aoti"]
    assert_all_match(run(mlrace, config("mixtral"), stacks, "--batch=2", "--seq=13"), stacks)


@pytest.mark.full
@pytest.mark.parametrize("stack", ["libtorch", "torch-aoti"])
def test_trace_of_a_loop_over_tokens_is_refused(mlrace, stack):
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "vocab_size": 128}
    (path := mlrace.folder / "config.json").write_text(json.dumps({"model_type": "mamba"} | sizes))
    result = run(mlrace, path, ["torch", stack], "--seq=13")["results"][stack]
    assert result["status"] == "unsupported"
    assert "holds for one length of input only" in result["reason"]


def test_stack_that_lacks_the_architecture_says_so(mlrace, config):
    stacks = ["tf", "keras2"]
    for result in run(mlrace, config("llama"), stacks, status=1)["results"].values():
        assert result["status"] == "unsupported"
        assert "llama" in result["reason"]


def test_image_size_overrides_the_config_and_seq_makes_no_more_cases(mlrace, models):
    stacks = ["torch", "jax"]
    case = run(mlrace, models / "vit", stacks, "--image-size=48", "--seq=8,16")
    assert_all_match(case, stacks)
    assert (case["seq"], case["image_size"]) == (None, 48)
    assert "patches of 8" in mlrace.refusal("run", models / "vit", "--image-size=50")
    assert "takes no images" in mlrace.refusal("run", "tiny-bert", "--image-size=48")


def test_stacks_says_what_can_run_a_model_and_why_not(mlrace, config):
    rows = {row["name"]: row["tasks"] for row in mlrace.json("stacks", config("t5"))}
    assert rows["jax"]["generate"] == {"supported": True, "reason": None}
    assert rows["keras-jax"]["generate"]["reason"] == "keras-jax generates only with a decoder"
    assert rows["keras2"]["forward"]["reason"] == "keras2 has no model for t5"
    assert "bert is not a model that generates" in mlrace("stacks", "tiny-bert").stdout


@pytest.mark.parametrize(
    ("environment", "port", "key"), [("tensorflow", "TF", "tensorflow"), ("jax", "Flax", "flax")]
)
def test_catalogue_lists_the_models_that_the_pinned_library_has(python_of, environment, port, key):
    module = f"transformers.models.auto.modeling_{port.lower()}_auto"
    code = f"import {module} as m; print(*m.{port.upper()}_MODEL_MAPPING_NAMES)"
    found = subprocess.check_output([python_of(environment), "-c", code], text=True).split()
    assert TYPES[key] == found
