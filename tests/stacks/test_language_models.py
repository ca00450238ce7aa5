"""Language models: their precisions in one race, their perplexity, and bundles that generate."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from checks import assert_all_match, cached, run, write_data
from harness import statuses

TASK = ("--task=generate", "--seq=24", "--new-tokens=8")
RUNTIMES = ["onnxruntime", "onnxruntime-genai", "openvino", "ctranslate2"]


@pytest.fixture(scope="session")
def chat(made_by):
    return made_by("make_decoder.py") / "chat"


@pytest.fixture(scope="session")
def expected(chat):
    return json.loads((chat.parent / "answers.json").read_text())


def test_runtimes_and_precisions_race_together_and_are_judged_on_text(mlrace, chat, expected):
    reduced = [
        "torch@int4",
        "onnxruntime@int4",
        "onnxruntime-genai@int4",
        "openvino@int4",
        "ctranslate2@int8",
    ]
    case = run(mlrace, chat, [*RUNTIMES, *reduced], *TASK, "--max-drop=50%")
    assert set(statuses(case).values()) == {"ok"}, statuses(case)
    assert (case["precision"], case["max_drop"]) == ("any", 0.5)
    assert case["passage"]["window_tokens"] == 256
    for name, result in case["results"].items():
        stack, _, precision = name.partition("@")
        quality = result["quality"]
        assert result["precision"] == result["effective"]["precision"] == (precision or "fp32")
        assert quality["reference"] == pytest.approx(expected["perplexity"], rel=1e-4)
        if not precision:
            assert quality["value"] == pytest.approx(expected["perplexity"], rel=1e-4)
            assert (quality["kl"] < 1e-6, result["sample"]) == (True, expected["sample"])
            assert result["bits_per_weight"] >= 32
            assert result["cache_mib"] * 2**20 == 2 * 2 * 32 * (24 + 8) * 4
            continue
        assert 0 < quality["kl_low"] < quality["kl"] < quality["kl_high"]
        assert 1e-5 < quality["kl"] < 0.1, name  # Well above that of fp32.
        assert quality["drop"] == pytest.approx(quality["value"] / quality["reference"] - 1)
        assert (
            result["bits_per_weight"]
            < case["results"].get(stack, {"bits_per_weight": 32})["bits_per_weight"] - 10
        )
    assert case["verdict"]["fastest"][0] in case["frontier"]
    shown = mlrace("show", "last").stdout
    assert "perplexity" in shown
    assert json.dumps(expected["sample"]) in shown


def test_users_text_sets_the_limit_and_is_not_stored(mlrace, chat, expected):
    data = write_data(mlrace.folder, Text=expected["lines"])
    stacks = ["torch", "onnxruntime@int4"]
    case = run(mlrace, chat, stacks, *TASK, data, "--max-drop=900%")
    exact, rounded = (result["quality"] for result in case["results"].values())
    assert exact["value"] == pytest.approx(expected["perplexity_of_lines"], rel=1e-4)
    assert rounded["kl"] > 0
    assert b"heard the river" not in b"".join(
        file.read_bytes() for file in mlrace.home.glob("results*")
    )


@pytest.mark.full
def test_one_over_the_limit_is_timed_but_neither_ranked_nor_a_failure(mlrace):
    """On published weights. Rounding may by chance improve those that a machine trains itself."""
    model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    case = run(mlrace, model, ["onnxruntime"], *TASK, "--precision=any")
    over = case["results"]["onnxruntime@int4"]
    assert (over["status"], over["latency_ms"]["median"] > 0) == ("wrong_output", True)
    assert over["name"] not in [*case["verdict"]["fastest"], *case["frontier"]]
    assert "over the limit" in mlrace("show", "last").stdout


@pytest.mark.full
def test_cache_counts_each_layer_at_its_own_width(mlrace, config):
    result = run(mlrace, config("gemma4_text"), ["torch"], *TASK)["results"]["torch"]
    assert result["cache_mib"] * 2**20 == 2 * (16 + 32) * (24 + 8) * 4


@pytest.mark.full
def test_every_framework_has_the_same_perplexity(mlrace, chat, expected):
    for result in run(mlrace, chat, ["torch-compile", "jax", "keras-jax"], *TASK)[
        "results"
    ].values():
        assert result["quality"]["value"] == pytest.approx(expected["perplexity"], rel=1e-4)


@pytest.mark.full
def test_onnxruntime_for_cuda_does_not_pass_the_cpu_off_as_a_card(mlrace, gpu):
    """The driver is a stand-in, so the provider finds no card."""
    (gpu / "cuda").write_text("13")
    case = mlrace.case("tiny-bert", "--device=cuda", "--stack=onnxruntime", status=1)
    assert statuses(case) == {"onnxruntime": "unsupported"}
    assert "CUDA" in case["results"]["onnxruntime"]["reason"]


def test_model_that_reads_no_text_cannot_be_given_a_limit_on_it(mlrace, config):
    refusal = mlrace.refusal("run", config("gpt2"), *TASK, "--stack=torch", "--max-drop=1%")
    assert "has no tokenizer, which --data, --max-drop and --chat need" in refusal


@pytest.mark.full
def test_llama_cpp_quantizes_and_judges_the_users_own_files(mlrace, chat, config):
    case = run(mlrace, chat, ["llama.cpp"], *TASK, "--precision=any", "--max-drop=50%")
    results = case["results"]
    assert set(statuses(case).values()) == {"ok"}
    bits = [
        results[f"llama.cpp@{name}"]["bits_per_weight"]
        for name in ("fp16", "int8", "q5_k_m", "int4", "q4_0")
    ]
    assert bits == sorted(bits, reverse=True)
    assert not any(result["first_call_overlapped"] for result in results.values())

    file = cached(mlrace, "exports", f"{chat}, gguf, q4_0") / "model.gguf"
    shutil.copy(file, mlrace.folder / "mine.gguf")
    own = run(mlrace, chat, ["mine.gguf"], *TASK, "--max-drop=50%")["results"]["mine"]
    assert own["precision"] == "q4_0"
    assert own["quality"]["kl"] == pytest.approx(results["llama.cpp@q4_0"]["quality"]["kl"])
    file = cached(mlrace, "exports", f"{chat}, gguf, int4") / "model.gguf"
    alone = mlrace.case(file, "--seq=9", "--rounds=1")
    assert alone["precision"] == alone["results"]["llama.cpp"]["effective"]["precision"] == "int4"
    stranger = run(mlrace, config("llama"), ["mine.gguf"], *TASK, status=1)
    assert statuses(stranger) == {"mine": "wrong_output"}


@pytest.mark.full
def test_each_exporter_takes_a_checkpoint_that_is_cut_short(mlrace, chat):
    stacks = [*RUNTIMES, "llama.cpp"]
    assert_all_match(run(mlrace, chat, stacks, *TASK, "--layers=1"), stacks)


@pytest.mark.full
@pytest.mark.parametrize("stack", ["ctranslate2", "llama.cpp"])
def test_encoder_decoder_generates_natively(mlrace, config, stack):
    case = run(mlrace, config("t5"), [stack], *TASK, "--batch=2")
    assert_all_match(case, [stack])


@pytest.mark.parametrize(
    "stack",
    [
        "onnxruntime",
        *(pytest.param(one, marks=pytest.mark.full) for one in ("openvino", "genai", "llama.cpp")),
    ],
)
def test_bundle_streams_transformers_text_to_the_shell_python_and_cpp(
    mlrace, chat, expected, examples, stack
):
    brief = ("--budget=1s", "--threads=1", f"--stack={stack}", "--output=made")
    tuning = mlrace.json(
        "tune", chat, "--task=generate", "--chat", "--seq=24", "--new-tokens=12", *brief
    )
    assert tuning["check"]["hard_texts"] == 10
    (mlrace.folder / "made").rename(mlrace.folder / "out")
    replies = expected["replies"]
    (mlrace.folder / "prompts.txt").write_text("\n".join([*replies, "word " * 300]))

    lines = mlrace("predict", "out", "prompts.txt", status=1).stdout.splitlines()
    *answers, refused = map(json.loads, lines)
    assert answers == [{"text": text} for text in replies.values()]
    assert "line 3 of prompts.txt: the prompt leaves no room" in refused["error"]
    streamed = mlrace("predict", "out", "prompts.txt", "--stream", status=1).stdout
    assert streamed == "".join(f"{text}\n" for text in replies.values())

    prompt, reply = next(iter(replies.items()))
    pieces, first, whole = mlrace.python(f"""
        bundle = mlrace.load("out")
        first = next(bundle.stream({prompt!r}, new_tokens=200))
        print(json.dumps([list(bundle.stream({prompt!r})), first, bundle([{prompt!r}])]))
    """)
    assert ("".join(pieces), first, whole) == (reply, pieces[0], [{"text": reply}])
    assert len(pieces) > 6
    rules = json.loads((mlrace.folder / "out/generation.json").read_text())
    assert any(name in rules["after"] for name in rules["markers"])  # Its check forged a turn.
    command = [examples / "stream_text", mlrace.folder / "out", prompt]
    assert subprocess.check_output(command, text=True) == reply + "\n"


@pytest.mark.full
def test_model_too_large_for_fp32_is_checked_on_two_layers_and_tuned(mlrace, expected):
    model, data = (
        "HuggingFaceTB/SmolLM2-360M-Instruct",
        write_data(mlrace.folder, Text=expected["lines"]),
    )
    flags = ("--memory-limit=2G", "--stack=llama.cpp", "--max-drop=50%", "--budget=10s")
    tuning = mlrace.json("tune", model, *TASK, data, *flags, "--output=made")
    case = tuning["stages"][0]["case"]
    assert case["passage"]["reference_precision"] is None
    results = {one["name"]: one for one in case["results"]}
    exact, int8 = results["llama.cpp fp32"], results["llama.cpp int8"]
    assert "on two layers" in exact["agreement"]["note"]
    assert (exact["agreement"]["state"], int8["agreement"]["state"]) == ("match", "close")
    assert 0 < int8["quality"]["kl"] < 0.05
    assert tuning["check"]["hard_texts"] == 10
    assert "unchecked" not in str(tuning["stages"][-1]["case"]["verdict"]["caveats"])


@pytest.mark.full
def test_guesses_are_tried_on_the_users_prompts_and_change_no_answer(mlrace, chat, expected):
    (mlrace.folder / "prompts.txt").write_text("\n".join([*expected["replies"], "word " * 300]))
    flags = ("--task=generate", "--chat", "--seq=24", "--new-tokens=12", "--stack=llama.cpp")
    flags += ("--inputs=prompts.txt", "--budget=1s", "--threads=1")
    mlrace("tune", chat, *flags, "--output=first")
    draft = next((mlrace.folder / "first/model").glob("*.gguf"))
    tuning = mlrace.json("tune", chat, *flags, f"--draft={draft}", "--output=made")

    # A draft as large as the model is always right, and saves nothing.
    reasons = {one["name"]: one["reason"] for one in tuning["rejected"]}
    assert reasons["guesses by draft"].endswith("as fast on your prompts")
    options = json.loads((mlrace.folder / "made/bundle.json").read_text())["options"]
    assert "draft" not in options
    assert ("lookup" in options) == bool(tuning["guesses"]) != ("guesses by lookup" in reasons)
    answers = mlrace("predict", "made", "prompts.txt", status=1).stdout.splitlines()[:-1]
    assert [json.loads(one)["text"] for one in answers] == list(expected["replies"].values())
    refused = mlrace("tune", chat, *TASK, f"--draft={draft}", "--output=made", status=2)
    assert "--inputs" in refused.stderr


LACKING = {"qwen3_moe": ["onnxruntime-genai", "ctranslate2"]}


@pytest.mark.full
@pytest.mark.parametrize(
    "model_type", ["qwen2", "qwen3", "gemma2", "gemma3_text", "mistral", "phi3", "qwen3_moe"]
)
def test_architectures_generate_on_each_runtime_that_has_them(mlrace, config, model_type):
    stacks = [*RUNTIMES, "llama.cpp"]
    flags = ["--task=generate", "--seq=8", "--new-tokens=4"]
    published = {"norm_topk_prob": True} if model_type == "qwen3_moe" else {}
    model = mlrace.folder / "model.json"
    model.write_text(json.dumps(json.loads(Path(config(model_type)).read_text()) | published))
    case = run(mlrace, model, stacks, *flags)
    gaps = dict.fromkeys(LACKING.get(model_type, []), "unsupported")
    assert statuses(case) == dict.fromkeys(stacks, "ok") | gaps
