"""The presets and the legacy command."""

import csv
import json
import subprocess
from pathlib import Path

import pytest

from checks import CATALOGUE, run
from harness import ROOT

PUBLISHED_MILLIONS = json.loads((ROOT / "tests/data/parameters.json").read_text())


def test_presets_have_the_published_number_of_parameters(python_of):
    assert set(PUBLISHED_MILLIONS) == set(CATALOGUE["preset_origins"])
    older = {"transfo-xl-wt103"}
    counts = {}
    for environment, names in (
        ("torch", set(PUBLISHED_MILLIONS) - older),
        ("torch-transformers-4-37", older),
    ):
        configs = [ROOT / f"data/presets/{name}.json" for name in names]
        script = Path(__file__).with_name("count_parameters.py")
        counts |= json.loads(subprocess.check_output([python_of(environment), script, *configs]))
    assert {name: count / 1e6 for name, count in counts.items()} == pytest.approx(
        PUBLISHED_MILLIONS, rel=0.01
    )


def test_model_that_cannot_fit_is_out_of_memory_before_it_is_seeded(mlrace):
    flags = ("--task=generate", "--precision=bf16", "--memory-limit=8G")
    result = run(mlrace, "gemma-7b", ["torch"], *flags, status=1)["results"]["torch"]
    assert result["status"] == "out_of_memory"
    assert "weights alone take 15.9 GiB in bf16" in result["reason"]
    assert "gemma-7b, seeded" not in mlrace("cache", "list", "models").stdout


def test_legacy_keeps_each_frameworks_csv(mlrace):
    flags = ("--torch", "--torchscript", "--tensorflow", "--xla", "--average_over", "2")
    saving = ("--save_to_csv", "--csv_filename", "old.csv")
    mlrace("legacy", "--models", "tiny-bert", *flags, *saving, "--batch=1,2", "--seq=8,1024")
    stacks = []
    for name, entry in zip(("old.csv", "old_torch.csv"), mlrace.json("list"), strict=True):
        header, row = csv.reader((mlrace.folder / name).read_text().splitlines())
        assert header == ["model", "1x8", "1x1024", "2x8", "2x1024"]
        (result,) = mlrace.json("show", entry["run"])["cases"][0]["results"]
        assert (row[0], row[2], row[4], result["steps"]) == ("tiny-bert", "N/A", "N/A", 6)
        assert float(row[1]) == pytest.approx(result["latency_ms"]["mean"] / 1000)
        stacks.append(result["stack"])
    assert stacks == ["tf-autocluster", "torch-script"]
