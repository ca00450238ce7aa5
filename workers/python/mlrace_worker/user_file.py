"""Runs a Python file of the user's."""

from __future__ import annotations

import sys
from pathlib import Path
from types import ModuleType


def run_file(path: Path, module_name: str) -> ModuleType:
    """Much as `python FILE` would, but not as __main__."""
    module = ModuleType(module_name)
    module.__file__ = str(path)
    sys.modules[module_name] = module  # dataclasses and pickle look classes up here.
    sys.path.insert(0, str(path.parent))
    sys.argv = [str(path)]
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    return module
