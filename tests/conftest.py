import json
import subprocess
import sys
from pathlib import Path

import pytest

from checks import TINY
from harness import ROOT, Mlrace


@pytest.fixture
def mlrace(tmp_path):
    program = Mlrace(tmp_path)
    # The tools' own Python comes first, as it has no frameworks and no shim to slow its start.
    program.env["PATH"] = f"{Path(sys.executable).parent}:{program.env['PATH']}"
    yield program
    program.close()


@pytest.fixture
def gpu(mlrace):
    """The folder that holds the state of the stand-in driver; see stand_in/driver.cpp."""
    folder = mlrace.folder / "gpu"
    (folder / "held").mkdir(parents=True)
    mlrace.env.update(STAND_IN_GPU=str(folder), LD_LIBRARY_PATH=str(ROOT / "build/tests/stand_in"))
    mlrace.env.pop("CUDA_VISIBLE_DEVICES", None)
    return folder


@pytest.fixture
def config(tmp_path):
    def write(model_type):
        path = tmp_path / f"{model_type}.json"
        path.write_text(
            json.dumps({"model_type": model_type, "vocab_size": 99, **TINY[model_type]})
        )
        return path

    return write


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    """The folder of the example programs, built against the installed package."""
    folder = tmp_path_factory.mktemp("examples")
    installation = tmp_path_factory.mktemp("installed")
    subprocess.run(["cmake", "--install", ROOT / "build", "--prefix", installation], check=True)
    prefix = f"-DCMAKE_PREFIX_PATH={installation}"
    subprocess.run(["cmake", "-S", ROOT / "examples", "-B", folder, "-GNinja", prefix], check=True)
    subprocess.run(["cmake", "--build", folder], check=True)
    return folder
