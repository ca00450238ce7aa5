"""Large seeded weights, which are drawn straight into their file, as transformers reads them."""

import json
import subprocess

import pytest

from checks import TINY

LARGE = {
    "llama": {**TINY["llama"], "vocab_size": 70_000},
    "gpt2": {**TINY["gpt2"], "vocab_size": 70_000},  # Its head is tied.
    # Its experts are split as they are saved.
    "mixtral": {**TINY["mixtral"], "vocab_size": 70_000, "intermediate_size": 8192},
}
MEASURE = """
import json, sys, transformers
for folder in sys.argv[1:]:
    load = transformers.AutoModelForCausalLM.from_pretrained
    model, report = load(folder, output_loading_info=True)
    assert not any(report.values()), report
    large = [weight.flatten() for weight in model.parameters() if weight.numel() >= 2**20]
    starts = [tuple(block[:4].tolist()) for weight in large for block in weight.split(2**20)]
    assert len(set(starts)) == len(starts)
    print(json.dumps([weight.std().item() for weight in large]))
"""


def test_each_has_its_name_its_spread_and_values_of_its_own(mlrace, python_of):
    names = [f"large-{model_type}.json" for model_type in LARGE]
    for name, (model_type, sizes) in zip(names, LARGE.items(), strict=True):
        (mlrace.folder / name).write_text(json.dumps({"model_type": model_type, **sizes}))
    mlrace("run", *names, "--stack=torch", "--seq=999999", status=1)

    folders = {entry["label"]: entry["path"] for entry in mlrace.json("cache", "list", "models")}
    command = [python_of("torch"), "-c", MEASURE, *(folders[f"{name}, seeded"] for name in names)]
    printed = subprocess.check_output(command, text=True).splitlines()
    for line, count in zip(printed, (2, 1, 6), strict=True):
        assert json.loads(line) == pytest.approx([0.02] * count, rel=0.01)
