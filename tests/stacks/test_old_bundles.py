"""Bundles of earlier formats give the answers that they gave when they were written.

Those in tests/data/bundles were tuned by commit 9c8f949, and answers.json has what it answered.
They are whole but for the runtimes' libraries, which are put back here.
"""

import json
import platform
import shutil
import subprocess

import pytest
import xxhash

from harness import ROOT

STORED = ROOT / "tests/data/bundles"
ANSWERS = json.loads((STORED / "answers.json").read_text())


@pytest.fixture
def restore(mlrace, python_of):
    packages = [python_of(name).parents[1] / "lib" for name in ("onnxruntime", "openvino")]
    libraries = {
        one.name.partition(".so")[0]: one for at in packages for one in at.rglob("lib*.so*")
    }

    def with_libraries(name):
        folder = shutil.copytree(STORED / name, mlrace.folder / name)
        manifest = json.loads((folder / "bundle.json").read_text())
        for file in [one for one in manifest["files"] if not (folder / one).exists()]:
            place = folder / file
            if ".so" not in place.name:  # A runtime's licence.
                del manifest["files"][file]
                continue
            place.parent.mkdir(parents=True, exist_ok=True)
            content = libraries[place.name.partition(".so")[0]].read_bytes()
            place.write_bytes(content)
            manifest["files"][file] = {
                "bytes": len(content),
                "xxh3": xxhash.xxh3_64_hexdigest(content),
            }
        manifest.update(architecture=platform.machine(), timed_with=[])
        (folder / "bundle.json").write_text(json.dumps(manifest))
        return folder

    return with_libraries


def test_format_1_runs_its_backbone(restore, examples):
    done = subprocess.run(
        [examples / "run_bundle", restore("1")], capture_output=True, text=True, check=True
    )
    count, *_, first = done.stdout.splitlines()[0].split()
    stored = ANSWERS["1"].split()
    assert (count, float(first)) == (stored[0], pytest.approx(float(stored[-1]), abs=1e-4))


@pytest.mark.parametrize("name", ["2", "3"])
def test_formats_2_and_3_answer_texts(mlrace, restore, name):
    texts, expected = ANSWERS["texts"], ANSWERS[name]
    found = mlrace.python(f"print(json.dumps(mlrace.load({str(restore(name))!r})({texts!r})))")
    assert found == [pytest.approx(one, abs=1e-5) for one in expected]
