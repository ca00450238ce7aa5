"""These tests run the real frameworks. One that cannot be installed fails them."""

import functools
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from checks import tune
from harness import ROOT, Mlrace

HERE = Path(__file__).parent
# For each environment, a race that installs it and then finds nothing to time.
INSTALLING = {
    "torch": ("tiny-bert", "--stack=torch", "--seq=513"),
    "tensorflow": ("tiny-bert", "--stack=tf", "--seq=513"),
    "jax": ("tiny-bert", "--stack=jax", "--seq=513"),
    "onnxruntime": ("tiny-bert", "--stack=onnxruntime", "--seq=513"),
    "openvino": ("tiny-bert", "--stack=openvino", "--seq=513"),
    **{
        one: ("tiny-bert", f"--stack={one}", "--seq=513")
        for one in ("torchax", "executorch", "keras2")
    },
    "ctranslate2": ("tiny-bert", "--stack=ctranslate2", "--task=generate"),
    "torch-transformers-4-37": ("transfo-xl-wt103", "--stack=torch", "--memory-limit=1M"),
}


@pytest.fixture(scope="session", autouse=True)
def lazy_bytecode():
    """Environments are installed without bytecode, and Python writes it at the first import."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLRACE_UV", str(HERE / "lazy_uv"))
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        yield


@pytest.fixture(scope="session")
def cache(made_once):
    """A cold cache, but for the environments, which are kept from run to run.

    They are not those of the user's own mlrace, whose load times must not include compiling
    bytecode. uv links both to one copy of each package.
    """
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    environments = Path(os.environ.get("MLRACE_CACHE") or home / "mlrace") / "test-environments"
    environments.mkdir(parents=True, exist_ok=True)
    return made_once("cache", lambda folder: (folder / "environments").symlink_to(environments))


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

    @functools.cache
    def find(name):
        program("run", *INSTALLING[name], status=1)
        entries = program.json("cache", "list", "environments")
        folders = {entry["label"]: entry["path"] for entry in entries}
        return Path(folders[name]) / "bin/python"

    return find


@pytest.fixture(scope="session")
def made_by(made_once, python_of):
    """The folder that one of the scripts beside this file fills."""

    def make(script, folder):
        env = {**os.environ, "PYTHONPATH": str(ROOT / "tests"), "OMP_WAIT_POLICY": "passive"}
        subprocess.run([python_of("torch"), HERE / script, folder], check=True, env=env)

    return lambda script: made_once(Path(script).stem, functools.partial(make, script))


@pytest.fixture(scope="session")
def models(made_by):
    """Small checkpoints."""
    return made_by("make_models.py")


@pytest.fixture(scope="session")
def pipelines(made_by):
    return made_by("make_pipelines.py")


@pytest.fixture(scope="session")
def graphs(made_by):
    return made_by("make_graphs.py")


@pytest.fixture(scope="session")
def heads(made_by):
    """Small checkpoints with heads, and data for them."""
    return made_by("make_heads.py")


@pytest.fixture(scope="session")
def answers(heads):
    """What transformers itself answers with each of those."""
    return json.loads((heads / "answers.json").read_text())


@pytest.fixture(scope="session")
def classifier(made_once, cache, heads):
    """A bundle."""

    def make(folder):
        mlrace = Mlrace(folder)
        mlrace.env.update(MLRACE_CACHE=str(cache), OMP_WAIT_POLICY="passive")
        data = f"--data={heads}/validation-00000-of-00001.parquet"
        model = shutil.copytree(heads / "classifier", folder / "model")
        for name in (".hf_token", "tokenized_train.jsonl", "vocab_notes.txt"):
            (model / name).write_text("zyzzyva")
        tuning = tune(mlrace, model, data, "--batch=4", stack="all")
        assert tuning["check"]["hard_texts"] == 12
        assert tuning["check"]["quality"]["same_answers"] == 1
        (folder / "out").rename(folder / "moved bündle")

    return made_once("classifier bundle", make) / "moved bündle"
