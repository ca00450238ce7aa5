"""Settings in a config that a port, an exporter or an older library would drop in silence."""

import json
import re
from pathlib import Path

import pytest

from checks import GROUPED, SHARP, TINY, assert_all_match, run
from harness import statuses

full = pytest.mark.full
GENERATE = ("--task=generate", "--batch=2", "--seq=24", "--new-tokens=6")
LLAMA_3 = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 16,
}
EXPERTS = {"num_local_experts": 4, "num_experts_per_tok": 2}
SPECIAL = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
MIXED_WINDOWS = {"sliding_window": 8, "layer_types": ["sliding_attention", "full_attention"]}


def write(mlrace, model_type, **settings):
    path = mlrace.folder / f"{model_type}.json"
    path.write_text(json.dumps({"model_type": model_type, "vocab_size": 99, **settings}))
    return path


def test_tied_head_and_rotary_base_in_the_names_of_transformers_5(mlrace):
    rotary = {**LLAMA_3, "rope_theta": 500000.0}
    model = write(mlrace, "llama", **SHARP, rope_parameters=rotary, tie_word_embeddings=True)
    assert_all_match(run(mlrace, model, ["jax", "keras-jax"], *GENERATE), ["jax", "keras-jax"])


@full
@pytest.mark.parametrize("model_type", ["llama", "gemma", "mistral"])
def test_rotary_base_in_its_older_name(mlrace, model_type):
    stacks = ["jax", "keras-jax", "onnxruntime"]
    model = write(mlrace, model_type, **SHARP, rope_theta=500000.0)
    assert_all_match(run(mlrace, model, stacks, "--seq=32"), stacks)


@full
def test_tied_head_trains_as_one_weight_in_jax(mlrace):
    model = write(mlrace, "llama", **GROUPED, tie_word_embeddings=True)
    case = run(mlrace, model, ["torch", "jax"], "--task=train", "--seq=9")
    assert_all_match(case, ["torch", "jax"])
    assert len({one["effective"]["trainable_parameters"] for one in case["results"].values()}) == 1


@full
def test_t5_that_does_not_scale_its_decoder(mlrace):
    stacks = ["tf", "jax", "keras-jax"]
    model = write(mlrace, "t5", **TINY["t5"], tie_word_embeddings=False)
    assert_all_match(run(mlrace, model, stacks, "--task=train", "--seq=9"), stacks)


def test_experts_and_a_window_generate_in_onnx(mlrace):
    model = write(mlrace, "mixtral", **SHARP, **EXPERTS, sliding_window=8)
    assert_all_match(run(mlrace, model, ["onnxruntime"], *GENERATE), ["onnxruntime"])


@full
def test_experts_are_exported_for_any_routing(mlrace):
    stacks = ["onnxruntime", "openvino"]
    model = write(mlrace, "mixtral", **GROUPED, **EXPERTS)
    for seq in (1, 40):  # One token leaves two experts idle.
        assert_all_match(run(mlrace, model, stacks, f"--seq={seq}"), stacks)


@full
@pytest.mark.parametrize("window", [8, None])
def test_mistrals_window_holds_in_every_port(mlrace, window):
    stacks = ["tf", "jax", "keras-jax", "onnxruntime", "llama.cpp"]
    model = write(mlrace, "mistral", **SHARP, sliding_window=window)
    case = run(mlrace, model, stacks, *GENERATE)
    if window:
        refused = case["results"].pop(stacks.pop())
        assert refused["status"] == "unsupported"
        assert "ignores this model's sliding window of 8 tokens" in refused["reason"]
    assert_all_match(case, stacks)


@full
@pytest.mark.parametrize(
    ("model_type", "settings"),
    [
        ("gemma3_text", {**GROUPED, **MIXED_WINDOWS}),
        ("gemma2", {**GROUPED, **MIXED_WINDOWS}),
        ("gpt_neox", {**TINY["roberta"], "rotary_pct": 0.5, "rotary_emb_base": 500000}),
    ],
)
def test_llama_cpp_and_onnx_follow_the_config(mlrace, model_type, settings):
    stacks = ["onnxruntime", "llama.cpp"]
    case = run(mlrace, write(mlrace, model_type, **settings), stacks, *GENERATE)
    assert statuses(case) == dict.fromkeys(stacks, "ok")
    assert case["results"]["onnxruntime"]["agreement"]["state"] == "match"
    assert case["results"]["llama.cpp"]["agreement"]["error"] < 1e-3


@full
@pytest.mark.parametrize(
    ("model_type", "settings", "ignored"),
    [
        ("qwen3_moe", {**TINY["qwen3_moe"], "norm_topk_prob": False}, "norm_topk_prob=False"),
        ("smollm3", {**GROUPED, **SPECIAL, "no_rope_layer_interval": 2}, "no_rope_layers=[1, 0]"),
    ],
)
def test_llama_cpp_refuses_a_setting_that_it_would_ignore(mlrace, model_type, settings, ignored):
    model = write(mlrace, model_type, **settings)
    result = run(mlrace, model, ["llama.cpp"], *GENERATE, status=1)["results"]["llama.cpp"]
    assert (result["status"], result["reason"]) == ("unsupported", f"llama.cpp ignores {ignored}")


@full
def test_robertas_positions_start_after_its_own_padding_token(mlrace):
    model = write(mlrace, "roberta", **TINY["roberta"], **SPECIAL)
    assert_all_match(run(mlrace, model, ["tf"], "--seq=9"), ["tf"])


@full
def test_setting_that_a_port_would_ignore_is_refused_by_name(mlrace):
    scaling = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 64}
    model = write(mlrace, "mistral", **SHARP, rope_scaling=scaling)
    case = run(mlrace, model, ["tf", "jax", "keras-jax"], status=1)
    assert [(one["status"], one["reason"]) for one in case["results"].values()] == [
        (
            "unsupported",
            f"mlrace cannot load the rotary scaling yarn into the {port} model of mistral",
        )
        for port in ("TensorFlow", "Flax", "Keras")
    ]


@full
def test_infinity_in_a_config_runs_and_a_cache_that_cannot_be_exported_is_named(mlrace):
    sizes = {"hidden_size": 64, "num_hidden_layers": 2, "num_heads": 4, "head_dim": 32}
    state = {"n_groups": 1, "state_size": 16, "chunk_size": 8}
    model = write(mlrace, "mamba2", **sizes, **state, time_step_limit=[0.0, float("inf")])
    case = run(mlrace, model, ["torch", "onnxruntime"], *GENERATE)
    assert statuses(case) == {"torch": "ok", "onnxruntime": "unsupported"}
    assert case["results"]["onnxruntime"]["reason"].startswith("mlrace cannot export")


@full
def test_layers_cuts_the_text_model_of_a_nested_config(mlrace):
    text = {"vocab_size": 99, **GROUPED, "num_hidden_layers": 6}
    model = write(mlrace, "gemma3", text_config=text, vision_config=TINY["vit"])
    run(mlrace, model, ["torch"], "--layers=2", "--seq=9")
    seeded = [
        one for one in mlrace.json("cache", "list", "models") if "gemma3.json, s" in one["label"]
    ]
    weights = Path(seeded[0]["path"], "model.safetensors").read_bytes()
    assert set(re.findall(rb"language_model[.a-z]*\.layers\.(\d+)", weights)) == {b"0", b"1"}
