"""No library may report to its makers, whatever the user's environment says or holds."""

import pytest

OFF = {
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_XET_TELEMETRY_ENABLED": "false",
    "DO_NOT_TRACK": "1",
}

# Stands in for a library, and tells what it found when it was imported.
LIBRARY = f"""
import os
try:
    import openvino_telemetry
except ImportError:
    openvino_telemetry = None
raise RuntimeError([openvino_telemetry, *(os.environ.get(name) for name in {list(OFF)})])
"""


@pytest.fixture(autouse=True)
def environment_with_telemetry(tmp_path, monkeypatch):
    (tmp_path / "openvino_telemetry.py").touch()
    for name in ("onnx", "openvino", "huggingface_hub"):
        (tmp_path / f"{name}.py").write_text(LIBRARY)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    for name, value in OFF.items():
        monkeypatch.setenv(name, "0" if value == "1" else "true")


@pytest.mark.parametrize("op", ["quantize", "to_openvino", "hub_files"])
def test_telemetry_is_off_before_a_tool_imports_its_library(worker, op):
    assert str([None, *OFF.values()]) in worker.ask(op)["message"]


def test_telemetry_is_off_for_a_users_stack(worker):
    assert str([None, *OFF.values()]) in worker.load_script(LIBRARY)["message"]
