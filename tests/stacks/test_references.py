"""The reference on deep and large models, and what is kept of it."""

import json
import os
import shutil
from pathlib import Path

import pytest

from checks import run
from harness import statuses

# Its weights are scaled as Mistral's are, so that rounding adds up as it does there.
DEEP = {
    **{"model_type": "mistral", "dtype": "bfloat16", "vocab_size": 500, "num_hidden_layers": 32},
    **{"hidden_size": 128, "intermediate_size": 448, "initializer_range": 0.113},
    **{"num_attention_heads": 2, "num_key_value_heads": 1, "head_dim": 64},
}
# 290 million parameters, which 2 GiB holds in bf16 beside PyTorch, but not in fp32.
WIDE = {
    **{"model_type": "gemma", "dtype": "bfloat16", "vocab_size": 2000, "num_hidden_layers": 18},
    **{"hidden_size": 1000, "intermediate_size": 4096},
    **{"num_attention_heads": 8, "num_key_value_heads": 8, "head_dim": 128},
}
PORT = """
import torch, transformers
model = transformers.AutoModel.from_pretrained(case.model_dir, dtype=torch.bfloat16, {})
inputs = {{name: torch.tensor(array) for name, array in case.inputs.items()}}
{}
"""
FAULTS = {
    "right": ("attn_implementation='eager'", ""),
    "a_layer_short": ("num_hidden_layers=31", ""),
    "activation": ("hidden_act='gelu'", ""),
    "mask": ("", "inputs['attention_mask'] = torch.ones(1, 1, 8, 8, dtype=torch.bool)"),
}


def model_of(mlrace, config):
    (mlrace.folder / "model.json").write_text(json.dumps(config))
    return "model.json"


def test_deep_model_agrees_in_lower_precisions(mlrace):
    flags = ("--task=generate", "--seq=8", "--new-tokens=2")
    case = run(mlrace, model_of(mlrace, DEEP), ["torch@bf16", "torch@int8"], *flags)
    for result, least_limit in zip(case["results"].values(), (0.03, 0.08), strict=True):
        agreement = result["agreement"]
        assert agreement["state"] == "close"
        assert least_limit < agreement["error"] == pytest.approx(agreement["limit"] / 2)


def test_faults_are_caught_at_depth_in_bf16(mlrace, python_of):
    step = "with torch.no_grad(): return model(**inputs)[0]"
    stacks = [mlrace.stack(name, step, PORT.format(*fault)) for name, fault in FAULTS.items()]
    flags = ("--precision=bf16", "--seq=8", "--protocol=classic", "--repeats=2")
    python = f"--python={python_of('torch')}"
    case = mlrace.case(model_of(mlrace, DEEP), *stacks, *flags, python, status=1)
    assert statuses(case) == {**dict.fromkeys(FAULTS, "wrong_output"), "right": "ok"}
    assert case["results"]["right"]["agreement"]["error"] > 0.03


@pytest.mark.parametrize("task", [("--task=generate", "--new-tokens=2"), ("--task=lora",)])
def test_streamed_reference_is_that_of_the_whole_model(mlrace, task):
    def error(*flags):
        mlrace("cache", "clear", "references")
        flags += ("--seq=2", "--precision=bf16", "--protocol=classic", "--warmup=0", "--repeats=2")
        case = mlrace.case(model_of(mlrace, WIDE), "--stack=torch", *task, *flags)
        assert case["results"]["torch"]["agreement"]["state"] == "close"
        return case["results"]["torch"]["agreement"]["error"]

    assert error("--memory-limit=1700M") == pytest.approx(error(), abs=1e-5)


def kept_files(mlrace, model):
    entries = mlrace.json("cache", "list", "references")
    folders = [Path(entry["path"]) for entry in entries if entry["label"] == str(model)]
    return sorted(file for folder in folders for file in folder.glob("*.safetensors"))


def test_later_run_takes_the_kept_outputs_until_the_weights_change(mlrace, models):
    model = mlrace.folder / "model"
    shutil.copytree(models / "vit", model)

    def error():
        return run(mlrace, model, ["torch@bf16"])["results"]["torch@bf16"]["agreement"]

    before = error()
    kept = {file: file.stat().st_mtime_ns for file in kept_files(mlrace, model)}
    assert kept
    assert error() == before
    assert {file: file.stat().st_mtime_ns for file in kept_files(mlrace, model)} == kept

    # Other weights, in a file of the same size and time.
    weights = model / "model.safetensors"
    status, content = weights.stat(), weights.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    weights.write_bytes(content[:start] + content[start + 4 :] + content[start : start + 4])
    os.utime(weights, ns=(status.st_atime_ns, status.st_mtime_ns))
    after = error()
    assert (after["state"], after["error"] == before["error"]) == ("close", False)
