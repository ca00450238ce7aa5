"""These tests run the real frameworks. One that cannot be installed fails them."""

import os
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, Mlrace


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """A cold cache, but for the environments, which are shared with the user's own mlrace."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    environments = Path(os.environ.get("MLRACE_CACHE") or home / "mlrace") / "environments"
    environments.mkdir(parents=True, exist_ok=True)
    folder = tmp_path_factory.mktemp("cache")
    (folder / "environments").symlink_to(environments)
    return folder


@pytest.fixture
def mlrace(mlrace, cache):
    mlrace.env["MLRACE_CACHE"] = str(cache)
    mlrace.env["OMP_WAIT_POLICY"] = "passive"  # Two tests run at once, on perhaps two cores.
    return mlrace


@pytest.fixture(scope="session")
def python_of(cache, tmp_path_factory):
    """Finds a managed environment's Python, to stand in for one that the user made."""
    program = Mlrace(tmp_path_factory.mktemp("setup"))
    program.env["MLRACE_CACHE"] = str(cache)
    # Each installs, and finds nothing to time.
    program("run", "tiny-bert", "--seq=513", status=1)
    program("run", "transfo-xl-wt103", "--stack=torch", "--memory-limit=1M", status=1)
    folders = {
        entry["label"]: entry["path"] for entry in program.json("cache", "list", "environments")
    }
    return lambda name: Path(folders[name]) / "bin/python"


@pytest.fixture(scope="session")
def models(python_of, tmp_path_factory):
    """The folder of small checkpoints that make_models.py saves."""
    folder = tmp_path_factory.mktemp("models")
    subprocess.run(
        [python_of("torch"), Path(__file__).with_name("make_models.py"), folder], check=True
    )
    return folder


@pytest.fixture(scope="session")
def pipelines(python_of, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pipelines")
    script = Path(__file__).with_name("make_pipelines.py")
    env = {**os.environ, "PYTHONPATH": str(ROOT / "tests")}
    subprocess.run([python_of("torch"), script, folder], check=True, env=env)
    return folder


@pytest.fixture(scope="session")
def graphs(python_of, tmp_path_factory):
    folder = tmp_path_factory.mktemp("graphs")
    script = Path(__file__).with_name("make_graphs.py")
    subprocess.run([python_of("torch"), script, folder], check=True)
    return folder
