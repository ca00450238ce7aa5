import json
import os
import subprocess
from pathlib import Path

import pytest

from harness import ROOT

# The pinned transformers can no longer save these.
LOST = {"efficientformer", "transfo-xl"}
# These ports cannot be built without a call, whatever the checkpoint.
UNBUILT = {"jax": {"vision-text-dual-encoder"}, "tensorflow": {"blip"}}


@pytest.mark.full
@pytest.mark.parametrize("framework", ["jax", "tensorflow"])
def test_every_ported_architecture_loads_from_a_checkpoint_with_its_head(
    python_of, tmp_path, framework
):
    def run(environment, *args):
        command = [python_of(environment), Path(__file__).with_name("ported.py"), *args]
        env = {**os.environ, "PYTHONPATH": str(ROOT / "workers/python")}
        return subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout

    model_types = json.loads(run(framework, "list", framework))
    run("torch", "save", tmp_path, *model_types)
    faults = json.loads(run(framework, "load", tmp_path, framework).splitlines()[-1])
    assert set(faults) == set(model_types) - LOST
    assert {name for name, fault in faults.items() if fault} == UNBUILT[framework]
