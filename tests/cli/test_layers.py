"""The layers of docs/architecture.md."""

import re

from harness import ROOT

BASE = {"support", "domain"}
FOUNDATION = BASE | {"stats", "machine", "process", "formats", "heads", "protocol"}
RULES = FOUNDATION | {"agreement", "tasks", "data", "quality"}
STAGES = RULES | {"plan", "models", "provision", "race", "serving", "store", "analysis", "report"}
USE_CASES = STAGES | {"run", "tune", "explain", "cluster", "exchange"}
ALLOWED = {
    "support": set(),
    "domain": {"support"},
    "stats": set(),
    "formats": {"support"},
    "heads": {"support"},
    "machine": BASE,
    "process": BASE | {"machine"},
    "protocol": BASE | {"machine", "process", "formats"},
    "agreement": BASE | {"formats"},
    "tasks": BASE | {"formats", "stats", "agreement"},
    "data": BASE | {"formats"},
    "quality": BASE | {"formats", "stats", "agreement", "data", "heads"},
    **dict.fromkeys(["provision", "race", "store", "analysis", "exchange"], RULES),
    "models": RULES | {"provision"},
    "plan": RULES | {"models"},
    "serving": RULES | {"race"},
    "report": RULES | {"analysis"},
    "run": STAGES,
    "explain": STAGES | {"run"},
    "cluster": STAGES | {"run"},
    "tune": STAGES | {"run", "mlrace"},  # The installed header of bundles.
    "app": USE_CASES | {"mlrace"},
    "cli": USE_CASES | {"app"},
}


def test_a_folder_includes_only_the_layers_below_it():
    used = {}
    for path in (ROOT / "src").glob("*/*pp"):
        folders = set(re.findall(r'#include "(\w+)/', path.read_text()))
        used.setdefault(path.parent.name, set()).update(folders - {path.parent.name})
    assert {folder: used[folder] - ALLOWED[folder] for folder in used} == {
        folder: set() for folder in ALLOWED
    }


def files_with(pattern):
    sources = (ROOT / "src").glob("*/*pp")
    return {
        f"{path.parent.name}/{path.stem}"
        for path in sources
        if re.search(pattern, re.sub(r"//.*", "", path.read_text()))
    }


def test_only_a_tasks_own_file_spells_its_name():
    assert files_with(r'"(forward|train|lora|generate|predict|serve)"') == {
        "tasks/forward",
        "tasks/train",
        "tasks/lora",
        "tasks/generate",
        "tasks/predict",
        "tasks/serve",
        "domain/task",  # The default.
        "exchange/optimum_report",  # It translates another tool's words.
    }


def test_only_the_tables_name_a_kind():
    tasks = {
        f"tasks/{task}" for task in ("forward", "train", "lora", "generate", "predict", "serve")
    }
    kinds = ("transformers", "sam", "diffusers", "graph", "onnx_model", "peft", "own_model")
    sources = {f"models/{kind}" for kind in kinds}
    # A graph file is exported for one task, and its source says which.
    assert files_with(r"\b(forward|train|lora|generate|predict|serve)_task\(") == tasks | {
        "tasks/table",
        "models/graph",
    }
    assert files_with(rf"\b({'|'.join(kinds)})_source\(") == sources | {"models/table"}
    assert files_with(r'"(sam|diffusion|unet|model_index.json|gguf)"') == {
        "models/sam",
        "models/diffusers",
        "models/diffusers_size",
        "models/graph",
    }
