"""The layers of docs/architecture.md."""

import re

import pytest

from harness import ROOT

BASE = {"support", "domain"}
FOUNDATION = BASE | {"stats", "machine", "process", "formats", "heads", "protocol"}
RULES = FOUNDATION | {"agreement", "tasks", "data", "quality"}
STAGES = RULES | {"plan", "models", "provision", "race", "serving", "store", "analysis", "report"}
WORKLOADS = STAGES | {"workloads"}
USE_CASES = WORKLOADS | {"run", "tune", "explain", "cluster", "exchange"}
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
    "workloads": STAGES,
    "run": WORKLOADS,
    "explain": WORKLOADS | {"run"},
    "cluster": WORKLOADS | {"run"},
    "tune": WORKLOADS | {"run", "mlrace"},  # The installed header of bundles.
    "serve": BASE | {"formats", "heads", "mlrace"},
    "app": USE_CASES | {"mlrace"},
    "cli": USE_CASES | {"app"},
}


def sources():
    """The code of each file in src, by its path from there."""
    return {
        path.relative_to(ROOT / "src"): re.sub(r"//.*", "", path.read_text())
        for path in (ROOT / "src").glob("*/**/*pp")
    }


def test_a_folder_includes_only_the_layers_below_it():
    used = {}
    for path, code in sources().items():
        # A task's definition lies in the task's folder, and is part of the layer `tasks`.
        layer = "tasks" if path.stem.endswith("_task") else path.parts[0]
        folders = set(re.findall(r'#include "(\w+)/(?!tasks\.def|\w+/\w+_task\.hpp)', code))
        used.setdefault(layer, set()).update(folders - {layer})
    assert {folder: used[folder] - ALLOWED[folder] for folder in used} == {
        folder: set() for folder in ALLOWED
    }


DEFINITIONS = {
    *(f"workloads/tensors/{task}_task" for task in ("forward", "train", "lora")),
    *(f"workloads/{task}/{task}_task" for task in ("generate", "predict", "serve")),
}


def files_with(pattern):
    return {
        str(path.with_suffix("")) for path, code in sources().items() if re.search(pattern, code)
    }


def test_only_a_tasks_own_file_spells_its_name():
    assert files_with(r'"(forward|train|lora|generate|predict|serve)"') == {
        *DEFINITIONS,
        "cli/predict",  # The commands.
        "cli/serve",
        "domain/case",  # A server's path.
        "domain/task",  # The default.
        "tune/server_files",  # A file in a bundle.
        "tune/tuning",  # A goal.
        "exchange/optimum_report",  # It translates another tool's words.
    }


def test_only_the_tables_name_a_kind():
    kinds = ("transformers", "sam", "diffusers", "graph", "onnx_model", "peft", "own_model")
    files = {f"models/{kind}" for kind in kinds}
    # A graph file is exported for one task, and its source says which.
    assert files_with(r"\b(forward|train|lora|generate|predict|serve)_task\(") == DEFINITIONS | {
        "workloads/predict/predict_workload",
        "tune/table",
        "tune/generator_packager",
        "tune/server_search",  # It loads a finished bundle, whatever task that was tuned for.
        "models/graph",
    }
    assert files_with(rf"\b({'|'.join(kinds)})_source\(") == files | {"models/table"}
    assert files_with(r'"(sam|diffusion|unet|model_index.json|gguf)"') == {
        "models/sam",
        "models/diffusers",
        "models/diffusers_size",
        "models/graph",
    }


# A flag that is true of one task, a field that only one fills, a cast, or one task's own header.
DISGUISE = (
    r"\b(ModelPart::whole|Preprocessing::|task_for|load\.is_set)\b|\.(takes|is_for)\("
    r"|(outcome|prepared)\w*(\(\))?(\.|->)(data|passage|served)\b"
    r"|\bdynamic_(pointer_)?cast\b|\btypeid\b|\.task [=!]= (Task\b|\w+_task\()"
    r'|#include "workloads/\w+/'
)


def test_use_cases_never_ask_which_task_they_have():
    asking = {name for name in files_with(DISGUISE) if re.match("(run|tune|explain)/", name)}
    packagers = ("pipeline_packager", "generator_packager")
    their_parts = ("processor", "bundle_check", "hard_texts", "library_judge")
    assert asking == {f"tune/{name}" for name in packagers + their_parts}


@pytest.mark.parametrize(
    "line",
    [
        "if (traits_of(spec.task).part == ModelPart::whole) return;",
        "if (definition_of(spec.task).takes(option::kChat)) return;",
        "if (!prepared_.passage) return;",
        "if (stage.outcome().data) return;",
        "return spec.load.is_set() ? run_servers() : run_workers();",
        "if (spec.task != Task()) return;",
        "auto* own = dynamic_cast<PredictWorkload*>(&workload);",
    ],
)
def test_guard_sees_a_task_in_disguise(line):
    assert re.search(DISGUISE, line)
