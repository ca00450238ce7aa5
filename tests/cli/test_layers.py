"""The layers of docs/architecture.md."""

import re

from harness import ROOT

BASE = {"support", "domain"}
FOUNDATION = BASE | {"stats", "machine", "process", "formats", "protocol"}
RULES = FOUNDATION | {"agreement", "tasks"}
STAGES = RULES | {"plan", "provision", "race", "store", "analysis", "report"}
USE_CASES = STAGES | {"run", "tune", "cluster", "exchange"}
ALLOWED = {
    "support": set(),
    "domain": {"support"},
    "stats": set(),
    "formats": {"support"},
    "machine": BASE,
    "process": BASE | {"machine"},
    "protocol": BASE | {"machine", "process", "formats"},
    "agreement": BASE | {"formats"},
    "tasks": BASE | {"formats", "stats", "agreement"},
    **dict.fromkeys(["plan", "provision", "race", "store", "analysis", "exchange"], RULES),
    "report": RULES | {"analysis"},
    "run": STAGES,
    **dict.fromkeys(["tune", "cluster"], STAGES | {"run"}),
    "app": USE_CASES,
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
