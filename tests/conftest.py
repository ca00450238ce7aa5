import fcntl
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from checks import TINY
from harness import ROOT, Mlrace
from mock_server import MockServer


@pytest.fixture
def mlrace(tmp_path):
    program = Mlrace(tmp_path)
    # The tools' own Python comes first, as it has no frameworks and no shim to slow its start.
    program.env["PATH"] = f"{Path(sys.executable).parent}:{program.env['PATH']}"
    yield program
    program.close()


@pytest.fixture
def mock():
    """Starts a mock server with the given behaviour."""
    servers = []

    def start(**behaviour):
        servers.append(MockServer(**behaviour))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def gpu(mlrace):
    """The folder that holds the state of the stand-in driver; see stand_in/driver.cpp."""
    folder = mlrace.folder / "gpu"
    (folder / "held").mkdir(parents=True)
    mlrace.env.update(STAND_IN_GPU=str(folder), LD_LIBRARY_PATH=str(ROOT / "build/tests/stand_in"))
    mlrace.env.pop("CUDA_VISIBLE_DEVICES", None)
    return folder


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """Gives a folder that `fill` fills once in a run, however many processes pytest uses."""
    base = tmp_path_factory.getbasetemp()
    shared = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "shared"
    shared.mkdir(exist_ok=True)

    def obtain(name, fill):
        folder, marker = shared / name, shared / f"{name}.complete"
        with (shared / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not marker.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                fill(folder)
                marker.touch()
        return folder

    return obtain


@pytest.fixture(scope="session")
def config(made_once):
    """A tiny model's config. Its path stays the same, so that the model is seeded only once."""

    def write_all(folder):
        for model_type, sizes in TINY.items():
            text = json.dumps({"model_type": model_type, "vocab_size": 99, **sizes})
            (folder / f"{model_type}.json").write_text(text)

    return lambda model_type: made_once("configs", write_all) / f"{model_type}.json"


@pytest.fixture(scope="session")
def examples(made_once):
    """The folder of the example programs, built against the installed package."""

    def install(prefix):
        subprocess.run(["cmake", "--install", ROOT / "build", "--prefix", prefix], check=True)

    def build(folder):
        prefix = f"-DCMAKE_PREFIX_PATH={made_once('installed', install)}"
        source = ROOT / "examples"
        subprocess.run(["cmake", "-S", source, "-B", folder, "-GNinja", prefix], check=True)
        subprocess.run(["cmake", "--build", folder], check=True)

    return made_once("examples", build)
