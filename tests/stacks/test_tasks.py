from pathlib import Path

import pytest

from checks import BRIEFLY, CATALOGUE, assert_all_match, run, stacks_with
from harness import statuses

SHAPE = ("--batch=2", "--seq=9")
FRAMEWORKS = ["torch", "tf", "jax"]
FORWARD = stacks_with("tasks", "forward")


def settings(case, key):
    return {name: result["effective"].get(key) for name, result in case["results"].items()}


def test_every_stack_trains_the_same_weights_despite_dropout(mlrace, config):
    stacks = stacks_with("tasks", "train")
    case = run(mlrace, config("bert"), stacks, "--task=train", *SHAPE)
    assert_all_match(case, stacks)
    (trained,) = set(settings(case, "trainable_parameters").values())
    assert trained > 0
    graphs = settings(case, "compiled_graphs")
    assert [graphs[name] for name in ("torch-compile", "tf", "tf-xla", "jax")] == [2, 1, 1, 1]


def test_every_stack_trains_only_the_adapters_and_their_sizes_are_named(mlrace, config):
    stacks = stacks_with("tasks", "lora")
    case = run(mlrace, config("bert"), stacks, "--task=lora", "--rank=2", *SHAPE)
    assert_all_match(case, stacks)
    counts = settings(case, "trainable_parameters")
    assert counts["torch"] == counts["torch-compile"] == 2 * 2 * (32 + 32)
    assert counts["keras-jax"] == counts["keras-tf"] == counts["keras-torch"] == 2 * 2 * (64 + 16)
    assert "unequal trainable parameters" in case["verdict"]["sentence"]
    assert "256 in torch and torch-compile" in case["verdict"]["caveats"][0]


def test_every_stack_generates_the_same_tokens(mlrace, config):
    stacks = stacks_with("tasks", "generate")
    case = run(mlrace, config("gpt2"), stacks, "--task=generate", "--new-tokens=5", *SHAPE)
    assert_all_match(case, stacks)
    assert all(result["first_token_ms"] > 0 for result in case["results"].values())
    assert settings(case, "compiled_graphs")["torch-compile"] == 1
    assert settings(case, "graph_breaks")["torch-compile"] == 0


@pytest.mark.full
def test_compiled_generation_has_its_own_cache_in_each_case(mlrace, config):
    args = ("--stack=torch-compile", "--task=generate", "--new-tokens=3", *BRIEFLY)
    cases = mlrace.json("run", config("gpt2"), *args, "--batch=1,64", "--seq=4,20")["cases"]
    for case in cases:
        effective = case["results"][0]["effective"]
        assert effective["static_cache_length"] == case["seq"] + 2
        assert effective["mode"] == "reduce-overhead"


@pytest.mark.full
def test_sliding_window_compiles_once(mlrace, config):
    case = run(mlrace, config("gemma2"), ["torch-compile"], "--task=generate", "--seq=4")
    assert_all_match(case, ["torch-compile"])
    assert settings(case, "compiled_graphs")["torch-compile"] == 1


def test_users_training_step_must_follow_the_reference(mlrace, config, python_of):
    learner = Path(__file__).with_name("learner.py")
    rates = {"same": "1e-5", "double": "2e-5", "frozen": "0"}
    stacks = ["torch", *(f"{name}={learner}" for name in rates)]
    options = [f"--set={name}:rate={rate}" for name, rate in rates.items()]
    python = f"--python={python_of('torch')}"
    case = run(mlrace, "tiny-bert", stacks, "--task=train", python, *options, *SHAPE, status=1)
    assert list(statuses(case).values()) == ["ok", "ok", "wrong_output", "wrong_output"]


def test_task_that_the_model_cannot_do_is_unsupported(mlrace, config):
    case = run(mlrace, "tiny-bert", ["torch"], "--task=generate", status=1)
    assert case["results"]["torch"]["reason"] == "bert is not a model that generates"
    case = run(mlrace, config("gpt2"), ["torch"], "--task=generate", "--seq=1000", status=1)
    assert statuses(case) == {"torch": "too_long"}


@pytest.mark.parametrize("task", ["forward", pytest.param("train", marks=pytest.mark.full)])
def test_high_level_apis_compute_the_same_and_are_labelled(mlrace, config, task):
    stacks = [name for name in stacks_with("apis", "high") if name in stacks_with("tasks", task)]
    case = run(mlrace, config("bert"), stacks, f"--task={task}", "--api=high", *SHAPE)
    assert_all_match(case, stacks)
    assert "through the high-level APIs" in case["verdict"]["sentence"]
    assert settings(case, "jit_compile")["keras-tf"] is False  # Keras's own choice on a CPU.


def test_keras_compilation_can_be_switched_and_is_read_back(mlrace, config):
    switches = ("--set=keras-tf:jit_compile=false", "--set=keras-jax:jit_compile=false")
    case = run(mlrace, config("bert"), ["keras-tf", "keras-jax"], *switches, *SHAPE)
    assert settings(case, "jit_compile") == {"keras-tf": False, "keras-jax": False}


@pytest.mark.full
def test_keras_fits_several_steps_at_once_with_the_same_losses(mlrace, config):
    stacks = ["keras-tf", "keras-jax"]
    flags = ("--task=train", *(f"--set={one}:steps_per_execution=4" for one in stacks), *SHAPE)
    case = run(mlrace, config("bert"), stacks, "--api=high", *flags)
    assert_all_match(case, stacks)
    assert settings(case, "steps_per_execution") == dict.fromkeys(stacks, 4)
    case = run(mlrace, config("bert"), stacks, *flags, status=1)
    assert "--api high" in case["results"]["keras-tf"]["reason"]


def assert_all_close(case, stacks, precision):
    assert statuses(case) == dict.fromkeys(stacks, "ok")
    assert settings(case, "precision") == dict.fromkeys(stacks, precision)
    for result in case["results"].values():
        assert 0 < result["agreement"]["error"] <= result["agreement"]["limit"]


@pytest.mark.parametrize(
    ("precision", "stacks"),
    [("int8", ["torch", "onnxruntime", "keras-jax"]), ("mixed-bf16", FRAMEWORKS)],
)
def test_lower_precision_takes_effect_and_its_error_is_shown(mlrace, config, precision, stacks):
    case = run(mlrace, config("bert"), stacks, f"--precision={precision}", *SHAPE)
    assert_all_close(case, stacks, precision)
    assert "error vs fp32" in mlrace("show", "last").stdout
    if precision == "int8":
        # Of 28,224 weights, 8,192 are in matrices. Keras adds its pooler and two small tables.
        shares = {"torch": 0.29, "onnxruntime": 0.29, "keras-jax": 0.425}
        assert settings(case, "quantized_share") == shares


def test_every_method_of_onnx_runtime_quantizes_the_gemms_of_gpt2(mlrace, config):
    stacks = ["plain=onnxruntime", "smoothed=onnxruntime", "blocks=onnxruntime"]
    methods = ("--set=smoothed:int8=smoothed", "--set=blocks:int8=blocks")
    case = run(mlrace, config("gpt2"), stacks, "--precision=int8", *methods, *SHAPE)
    matrices, tables, vectors = 12 * 32 * 32, (99 + 1024) * 32, 15 * 32
    share = matrices / (matrices + tables + vectors)
    assert list(settings(case, "quantized_share").values()) == [pytest.approx(share, abs=0.003)] * 3
    assert "25%" in mlrace("show", "last").stdout


@pytest.mark.full
@pytest.mark.parametrize("precision", ["bf16", "fp16", "mixed-bf16", "mixed-fp16", "int8"])
def test_every_stack_has_the_precisions_that_it_lists(mlrace, config, precision):
    stacks = [name for name in stacks_with("precisions", precision) if name in FORWARD]
    case = run(mlrace, config("bert"), stacks, f"--precision={precision}", *SHAPE)
    assert_all_close(case, stacks, precision)


@pytest.mark.full
@pytest.mark.parametrize("precision", ["bf16", "mixed-fp16"])
def test_training_in_lower_precision(mlrace, config, precision):
    stacks = [*FRAMEWORKS, "keras-jax"]
    case = run(mlrace, config("gpt2"), stacks, "--task=train", f"--precision={precision}", *SHAPE)
    for name in ("tf", "keras-jax") if precision == "bf16" else ():
        assert "use mixed-bf16" in case["results"].pop(name)["reason"]
        stacks.remove(name)
    assert statuses(case) == dict.fromkeys(stacks, "ok")
    assert settings(case, "precision") == dict.fromkeys(stacks, precision)


@pytest.mark.full
@pytest.mark.parametrize(
    ("model_type", "task"),
    [("t5", "train"), ("resnet", "train"), ("t5", "generate"), ("whisper", "generate")],
)
def test_other_kinds_of_model_train_and_generate(mlrace, config, model_type, task):
    stacks = [*FRAMEWORKS, "keras-jax"] if task == "train" else FRAMEWORKS
    assert_all_match(run(mlrace, config(model_type), stacks, f"--task={task}", *SHAPE), stacks)


@pytest.mark.full
@pytest.mark.parametrize(
    ("model", "task", "stacks"),
    [
        ("distilbert/distilgpt2", "generate", FRAMEWORKS),
        ("google-bert/bert-base-cased", "train", FRAMEWORKS),
        ("google-bert/bert-base-cased", "lora", ["torch", "keras-tf", "keras-jax"]),
        ("google/vit-base-patch16-224", "forward", FRAMEWORKS),
    ],
)
def test_pretrained_checkpoints_agree(mlrace, model, task, stacks):
    case = run(mlrace, model, stacks, f"--task={task}", "--seq=16")
    assert statuses(case) == dict.fromkeys(stacks, "ok")
    assert {result["agreement"]["state"] for result in case["results"].values()} == {"match"}


def test_classify_gives_the_same_scores_through_the_high_level_apis(mlrace, config):
    stacks = ["torch", "tf", "keras-jax", "keras-torch"]
    case = run(mlrace, config("bert"), stacks, "--task=classify", "--api=high", "--batch=3")
    assert_all_match(case, stacks)


@pytest.mark.full
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_classify_runs_on_every_python_stack(mlrace, config, precision):
    stacks = stacks_with("precisions", precision, leaving_out=())
    stacks = [
        one["name"] for one in CATALOGUE["stack"] if one["name"] in stacks and "adapter" in one
    ]
    stacks = [stack for stack in stacks if stack in stacks_with("tasks", "forward")]
    case = run(mlrace, config("bert"), stacks, "--task=classify", "--precision", precision)
    assert statuses(case) == dict.fromkeys(stacks, "ok")
