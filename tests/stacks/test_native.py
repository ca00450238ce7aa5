"""The native runtimes, on mlrace's exports and on the user's own graph files."""

import json
import subprocess

import pytest

from checks import BRIEFLY, assert_all_match, cached, run
from harness import ROOT, by_name, statuses


def assert_worker_is_tidy(mlrace, source):
    """It compiles only against its runtime, which scripts/lint does not have."""
    flags = cached(mlrace, "compiled", f"worker from {source}")
    path = ROOT / "workers/native/on_demand" / source
    subprocess.run(["clang-tidy-22", "--quiet", "-p", flags, path], check=True)


def race_two_shapes(mlrace, model, stacks, *options):
    args = ("--stack", ",".join(stacks), "--batch=3", "--seq=1,7", "--threads=1", *options)
    cases = [by_name(case) for case in mlrace.json("run", model, *args, *BRIEFLY)["cases"]]
    for case in cases:
        assert_all_match(case, [stack.partition("=")[0] for stack in stacks])
    return {name: result["effective"] for name, result in cases[1]["results"].items()}


def test_libtorch_runs_exports_and_the_users_archive(mlrace, config, graphs):
    mlrace.env["TMPDIR"] = str(mlrace.folder)
    effective = race_two_shapes(mlrace, config("bert"), ["libtorch", "torch-aoti"])
    assert not list(mlrace.folder.rglob("aotinductor_*"))
    assert [settings["threads"] for settings in effective.values()] == [1, 1]
    assert_worker_is_tidy(mlrace, "torch.cpp")

    assert "such as 'features'; list them" in mlrace.refusal("run", graphs / "net.pt")
    case = mlrace.case(graphs / "net.pt", "--feed=ids,features=seqx8", "--seq=9", *BRIEFLY)
    assert (statuses(case), case["seq"]) == ({"libtorch": "ok"}, 9)
    assert "cannot be read as torchscript" in mlrace.refusal("run", graphs / "weights.pt")
    package = cached(mlrace, "exports", "pt2, cpu, fp32, forward") / "model.pt2"
    case = mlrace.case(package, "--feed=input_ids,attention_mask,token_type_ids", *BRIEFLY)
    assert statuses(case) == {"torch-aoti": "ok"}


@pytest.mark.full
def test_exported_program_is_compiled(mlrace, graphs):
    assert statuses(mlrace.case(graphs / "net.pt2", "--batch=2", *BRIEFLY)) == {"torch-aoti": "ok"}


def test_saved_model_runs_with_and_without_xla_and_as_a_model(mlrace, config):
    stacks = ["libtensorflow", "xla=libtensorflow"]
    effective = race_two_shapes(mlrace, config("bert"), stacks, "--set=xla:xla=true")
    assert [settings["xla"] for settings in effective.values()] == [False, True]
    saved = cached(mlrace, "exports", "saved_model, forward") / "model"
    case = mlrace.case(saved, "--seq=7", *BRIEFLY)
    assert_all_match(case, ["openvino", "libtensorflow"])


def test_openvino_and_fused_attention(mlrace, config):
    stacks = ["openvino", "free=openvino", "fused=onnxruntime"]
    options = ("--set=free:shapes=dynamic", "--set=fused:attention=fused")
    effective = race_two_shapes(mlrace, config("llama"), stacks, *options)
    settings = [effective["openvino"][key] for key in ("computes_in", "threads", "streams")]
    assert settings == ["f32", 1, 1]
    graph = cached(mlrace, "exports", "llama.json, openvino") / "model.xml"
    assert statuses(mlrace.case(graph, *BRIEFLY)) == {"openvino": "ok"}


def test_users_onnx_file_races_on_the_runtimes_that_read_it(mlrace, graphs):
    case = mlrace.case(graphs / "my net.onnx", "--batch=3", "--seq=11", *BRIEFLY)
    assert_all_match(case, ["onnxruntime", "openvino"])
    assert (case["seq"], case["precision"]) == (11, "fp32")

    args = ("run", graphs / "fixed.onnx", "--batch=2,3", "--stack=onnxruntime,torch", *BRIEFLY)
    fits, too_many = map(by_name, mlrace.json(*args)["cases"])
    assert (fits["seq"], statuses(fits)) == (None, {"onnxruntime": "ok", "torch": "unsupported"})
    assert too_many["results"]["onnxruntime"]["reason"] == "this graph takes only batch 2"

    assert "add onnxruntime or openvino" in mlrace.refusal(
        "run", graphs / "fixed.onnx", "--stack=jax"
    )
    assert "drop --layers" in mlrace.refusal("run", graphs / "fixed.onnx", "--layers=1")
    (mlrace.folder / "cut.onnx").write_bytes((graphs / "fixed.onnx").read_bytes()[:300])
    assert "cannot be read as onnx" in mlrace.refusal("run", "cut.onnx")


def test_missing_compiler_is_named(mlrace, config, cache):
    mlrace.env.update(CXX="no-such-compiler", MLRACE_CACHE=str(mlrace.folder / "cache"))
    (mlrace.folder / "cache").mkdir()
    (mlrace.folder / "cache/environments").symlink_to(cache / "environments")
    result = run(mlrace, config("bert"), ["libtorch"], status=1)["results"]["libtorch"]
    assert result["status"] == "setup_failed"
    assert result["reason"].startswith("libtorch needs a C++ compiler, and there is none")


@pytest.mark.full
def test_llama_cpp_generates_the_same_tokens_and_reads_gguf_files(mlrace, config):
    args = ("--task=generate", "--batch=2", "--seq=9", "--new-tokens=5")
    stacks = ["onnxruntime", "llama.cpp"]
    assert_all_match(run(mlrace, config("llama"), stacks, *args), stacks)
    assert_worker_is_tidy(mlrace, "llama.cpp")
    case = run(mlrace, config("llama"), ["llama.cpp"], "--task=generate", "--batch=257", status=1)
    assert case["results"]["llama.cpp"]["reason"] == "llama.cpp takes a batch of at most 256"

    case = run(mlrace, config("gpt2"), ["llama.cpp"], *args, "--precision=int8")
    assert case["results"]["llama.cpp"]["agreement"]["state"] == "close"
    assert "table of fp16 values" in case["verdict"]["caveats"][0]
    case = mlrace.case(cached(mlrace, "exports", "gguf, int8") / "model.gguf", "--seq=9", *BRIEFLY)
    assert (case["task"], case["precision"], statuses(case)) == (
        "generate",
        "int8",
        {"llama.cpp": "ok"},
    )


@pytest.mark.full
def test_gguf_file_that_does_not_state_its_type_is_known_by_its_tensors(mlrace):
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "vocab_size": 99}
    sizes["intermediate_size"] = 64
    (path := mlrace.folder / "neox.json").write_text(json.dumps({"model_type": "gpt_neox"} | sizes))
    run(mlrace, path, ["llama.cpp"], "--task=generate", "--seq=9", "--precision=int8")
    file = cached(mlrace, "exports", "neox.json, gguf, int8") / "model.gguf"
    assert b"general.file_type" not in file.read_bytes()
    case = mlrace.case(file, "--seq=9", *BRIEFLY)
    assert case["precision"] == case["results"]["llama.cpp"]["effective"]["precision"] == "int8"
