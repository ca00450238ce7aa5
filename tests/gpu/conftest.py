"""These tests need a real GPU, and run the frameworks of the Python that runs them."""

import os
import sys

import pytest


@pytest.fixture
def mlrace(mlrace, tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    mlrace.env["MLRACE_CACHE"] = str(shared / "cache")
    mlrace.env["OMP_WAIT_POLICY"] = "passive"  # Many tests run at once.
    mlrace.env["MLRACE_UV"] = "/bin/false"  # Nothing may be installed.
    return mlrace


@pytest.fixture
def race(mlrace):
    def run(model, stacks, *args, status=0):
        pythons = [f"--python={sys.executable}"]
        for contender in stacks:
            name, _, stack = contender.partition("=")
            variable = "MLRACE_TEST_PYTHON_" + (stack or name).upper().replace("-", "_")
            if variable in os.environ:
                pythons.append(f"--python={name}:{os.environ[variable]}")
        chosen = [f"--stack={stack}" for stack in stacks]
        models = [model] if model else []
        return mlrace.case(*models, *chosen, *pythons, "--device=cuda", *args, status=status)

    return run
